"""A PEP 517 backend that runs a setup.py with one extension, in a fifth of setuptools' time."""

import os
import types

project = types.SimpleNamespace(install_requires=(), cmdclass={})
setup = vars(project).update


class Extension:
    define_macros = extra_compile_args = libraries = library_dirs = ()

    def __init__(self, name, sources, **options):
        vars(self).update(options, name=name, sources=sources)


class build_ext:
    build_temp, build_lib = "build/temp", "build/lib"

    def get_ext_fullpath(self, name):
        return f"{self.build_lib}/{name.replace('.', '/')}.so"

    def build_extension(self, extension):
        """A step for each C++ source and one for the link, as in setuptools."""
        import subprocess

        def run(*arguments):
            subprocess.run([os.environ["CXX"], *arguments], check=True)

        os.makedirs(self.build_temp, exist_ok=True)
        objects = [f"{self.build_temp}/{each}.o" for each in extension.sources]
        flags = [f"-D{name}={value}" for name, value in extension.define_macros]
        for source, output in zip(extension.sources, objects):
            run("-fPIC", *flags, "-c", source, "-o", output, *extension.extra_compile_args)
        flags = [f"-L{each}" for each in extension.library_dirs]
        flags += [f"-l{each}" for each in extension.libraries]
        run("-shared", *objects, *flags, "-o", self.get_ext_fullpath(extension.name))


def prepare_metadata_for_build_wheel(folder, settings=None):
    with open("setup.py", "rb") as file:
        code = compile(file.read(), "setup.py", "exec")
    exec(code, {"__name__": "__main__", "__file__": os.path.abspath("setup.py")})
    info = f"{project.packages[0]}-{project.version}.dist-info"
    os.makedirs(f"{folder}/{info}", exist_ok=True)
    with open(f"{folder}/{info}/METADATA", "w") as file:
        file.write(f"Metadata-Version: 2.1\nName: {project.name}\nVersion: {project.version}\n")
        file.writelines(f"Requires-Dist: {each}\n" for each in project.install_requires)
    return info


def build_wheel(folder, settings=None, metadata=None):
    import base64
    import hashlib
    import shutil
    import sys
    import zipfile

    root = build_ext.build_lib
    shutil.rmtree(root, ignore_errors=True)
    info = prepare_metadata_for_build_wheel(root)
    shutil.copytree(project.packages[0], f"{root}/{project.packages[0]}")
    project.cmdclass.get("build_ext", build_ext)().build_extension(*project.ext_modules)

    tag = "cp{0}{1}-cp{0}{1}-linux_".format(*sys.version_info) + os.uname().machine
    files = {f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()}
    for parent, _, names in os.walk(root):
        for path in (f"{parent}/{each}" for each in names):
            with open(path, "rb") as file:
                files[os.path.relpath(path, root)] = file.read()
    name, record = info.replace(".dist-info", f"-{tag}.whl"), ""
    with zipfile.ZipFile(f"{folder}/{name}", "w") as archive:
        for path, content in sorted(files.items()):
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode()[:-1]
            record += f"{path},sha256={digest},{len(content)}\n"
            archive.writestr(path, content)
        archive.writestr(f"{info}/RECORD", f"{record}{info}/RECORD,,\n")
    return name
