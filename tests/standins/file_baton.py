"""A miniature torch.utils.file_baton: a lock that is a file's existence."""

import os
import time


class FileBaton:
    def __init__(self, lock_file_path):
        self.lock_file_path, self.wait_seconds = lock_file_path, 0.01

    def try_acquire(self):
        try:
            self.fd = os.open(self.lock_file_path, os.O_CREAT | os.O_EXCL)
        except FileExistsError:
            return False
        return True

    def wait(self):
        while os.path.exists(self.lock_file_path):
            time.sleep(self.wait_seconds)

    def release(self):
        os.close(self.fd)
        os.remove(self.lock_file_path)
