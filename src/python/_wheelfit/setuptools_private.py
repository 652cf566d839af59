"""All that relies on the insides of setuptools, and of the distutils that comes with it.

tests/real/test_private_parts.py names the versions that it is known to work with.
"""

import contextlib
import functools
import os
import threading
from importlib import import_module
from typing import Any, Callable, Iterator, List, Sequence

from . import torch_private
from .parallel_compile import Backlog, Job, is_shim

STOCK_PACKAGES = ("builtins", "distutils", "setuptools", "torch")


def package_of(code: object) -> str:
    return (getattr(code, "__module__", None) or "").partition(".")[0]


def is_plain(command: type) -> bool:
    """Whether it will compile the listed sources at most, and generate none."""
    return all(package_of(each) in STOCK_PACKAGES for each in command.__mro__)


def is_known(function: object) -> bool:
    """A project's own code may change a command, or want its output at once."""
    return package_of(function) in (*STOCK_PACKAGES[1:], "Cython", __package__)


def add_extension_packages(distribution: Any) -> None:
    """An editable finds a module only in a package that is listed, and built only into a folder
    that is there. A wheel needs neither, so many a setup.py has neither."""
    # Its search for packages would not be made once some are listed.
    distribution.set_defaults()
    packages = list(distribution.packages or [])
    for extension in distribution.ext_modules or []:
        parts = extension.name.split(".")
        parts[:0] = filter(None, (distribution.ext_package or "").split("."))
        for count in range(1, len(parts)):
            package = ".".join(parts[:count])
            if package not in packages:
                packages.append(package)
                builder = distribution.get_command_class("build_py")(distribution)
                builder.package_dir = distribution.package_dir or {}
                os.makedirs(builder.get_package_dir(package), exist_ok=True)
                distribution.packages = packages


def keep_objects_inside(command: Any) -> None:
    """The object of "../../../a.cu" would lie as far above the build's folder, among the user's."""
    command.ensure_finalized()
    sources = [
        source for each in getattr(command, "extensions", None) or [] for source in each.sources
    ]
    levels = max((os.path.normpath(each).split("/").count("..") for each in sources), default=0)
    if levels > 2:
        command.build_temp = os.path.join(command.build_temp, *["_"] * levels)


def review_before_compiling(review: Callable[[List[Any], bool], None], is_static: bool) -> None:
    """`review` gets the extensions once their sources are final, and whether compiling is next."""
    distribution = import_module("setuptools.dist").Distribution
    run_command = distribution.run_command

    def run_reviewed(self: Any, name: str) -> None:
        if name == "editable_wheel":
            add_extension_packages(self)
        if name == "build_ext" and not self.have_run.get(name):
            keep_objects_inside(self.get_command_obj(name))
        if name == "build_ext" and is_plain(type(self.get_command_obj(name))):
            review(self.ext_modules or [], True)
        if name == "egg_info" and is_static and all(map(is_plain, self.cmdclass.values())):
            review(self.ext_modules or [], False)
        run_command(self, name)

    distribution.run_command = run_reviewed


@contextlib.contextmanager
def replacing(owner: object, name: str, value: object) -> Iterator[None]:
    own = {name: vars(owner)[name]} if name in vars(owner) else {}
    setattr(owner, name, value)
    try:
        yield
    finally:
        delattr(owner, name)
        vars(owner).update(own)


def call_name(compiler: object) -> str:
    """Names its method that runs a command, which setuptools has renamed."""
    return "call" if hasattr(compiler, "call") else "spawn"


def collecting(backlog: Backlog, command: Any, sources: Sequence[str]) -> Any:
    """Within this context, one extension's compiles and its link go to the backlog."""
    compiler, stack = command.compiler, contextlib.ExitStack()
    call, link = getattr(compiler, call_name(compiler)), compiler.link_shared_object

    def call_later(argv: Sequence[str], **options: object) -> None:
        words = list(map(os.fspath, argv))
        source = next((word for word in words if word in sources), None)
        # The second word is the compiler if the first is ccache.
        if source and not options and any(map(is_shim, words[:2])):
            backlog.jobs.append(Job(words, [source]))
        else:
            call(argv, **options)

    def link_later(*arguments: object, **options: object) -> None:
        backlog.links.append(functools.partial(link, *arguments, **options))

    def ninja_later(folder: str) -> None:
        backlog.add_ninja(folder, sources, backlog.spans_extensions and len(command.extensions) > 1)

    objects = backlog.folder_for_objects(command.build_temp, sources)
    stack.enter_context(replacing(command, "build_temp", objects))
    stack.enter_context(replacing(compiler, call_name(compiler), call_later))
    stack.enter_context(replacing(compiler, "link_shared_object", link_later))
    torch, name, runner = torch_private.ninja_runner(ninja_later)
    if is_known(getattr(torch, name, None)) and is_shim(os.environ.get("CXX", "c++")):
        stack.enter_context(replacing(torch, name, runner))
    return stack


def put_off_compiling(backlog: Backlog) -> None:
    base = import_module("distutils.command.build_ext").build_ext
    build_one, build_all = base.build_extension, base.build_extensions

    def build_extension(command: Any, extension: Any) -> None:
        methods = ("compile", "_compile", "link_shared_object", call_name(command.compiler))
        if (
            extension.optional  # Its failure must stop no other unit.
            or threading.current_thread() is not threading.main_thread()
            or not all(is_known(getattr(command.compiler, name)) for name in methods)
        ):
            backlog.work_off()
            build_one(command, extension)
            return
        with collecting(backlog, command, list(map(os.fspath, extension.sources))):
            build_one(command, extension)
        if not backlog.spans_extensions:
            backlog.work_off()

    def build_extensions(command: Any) -> None:
        command.parallel = None
        # An optional extension would hide the others' errors. A missing object may be another's.
        spans = is_known(command.build_extension) and all(
            not each.optional and all(map(os.path.exists, each.extra_objects))
            for each in command.extensions
        )
        with replacing(backlog, "spans_extensions", spans):
            build_all(command)
        backlog.work_off()

    base.build_extension, base.build_extensions = build_extension, build_extensions
