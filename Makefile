PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
export PYTHON ?= /usr/bin/python3
VERSION := $(shell sed -n 's/.*WHEELFIT_VERSION "\(.*\)"/\1/p' include/wheelfit.h)
SHARE = $(DESTDIR)$(PREFIX)/share

# `make windows` sets this, and so chooses the files of src/os.
SYSTEM ?= posix
PACKAGES := libcurl libcrypto libcjson minizip zlib libarchive libisal $(EXTRA_PACKAGES)
WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wwrite-strings -Wvla -Wundef $(if $(WERROR),-Werror)
FLAGS_posix := -D_GNU_SOURCE -pthread
FLAGS_windows := -D_WIN32_WINNT=0x0A00 -D__USE_MINGW_ANSI_STDIO -DWIN32_LEAN_AND_MEAN \
	-DCURL_STATICLIB -DLIBARCHIVE_STATIC -DCJSON_HIDE_SYMBOLS
LIBS_posix := -ldl -pthread
LIBS_windows := -lbcrypt
SOURCE_FLAGS := -std=c11 $(FLAGS_$(SYSTEM)) -Iinclude -Isrc \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --silence-errors --cflags $(PACKAGES)))
LIBS := $(shell $(PKG_CONFIG) --silence-errors --libs $(PACKAGES)) $(LIBS_$(SYSTEM))
COMPILE = $(CC) $(SOURCE_FLAGS) $(WARNINGS) -fPIC -fvisibility=hidden -MMD -MP $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(CFLAGS) $(LDFLAGS)

PROGRAM_SOURCES := $(wildcard src/cli/*.c src/helper/*.c)
OS_SOURCES := $(wildcard src/os/$(SYSTEM)_*.c)
LIBRARY_SOURCES := $(filter-out $(PROGRAM_SOURCES) src/os/%,$(wildcard src/*/*.c)) $(OS_SOURCES)
STAND_INS := $(shell find index/repairs -type f ! -name '*.pyc')
EMBEDDED := $(sort $(wildcard index/*.json index/*/*.json src/*/*.json kernels/probe.* \
	src/python/_wheelfit/*.py) $(STAND_INS))
C_FILES := $(wildcard include/*.h src/*/*.[ch] src/os/*/*.c tests/*/*.[ch])
WINDOWS_C_FILES := $(filter src/os/windows% tests/windows/%,$(C_FILES))
KERNEL_FILES := $(wildcard kernels/*.cu kernels/sample/csrc/*) $(filter %.h,$(STAND_INS))

objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
LIBRARY_OBJECTS := $(call objects,$(LIBRARY_SOURCES)) $(BUILD)/embedded.o

.PHONY: all install dist windows demo test test-sanitized test-allocations test-threads test-real \
	test-windows test-windows-quick test-packages bench fuzz conformance lint lint-windows format \
	ptx clean
.DELETE_ON_ERROR:

MANUALS := $(addprefix $(BUILD)/manual.,man bash zsh)

all: $(BUILD)/wheelfit $(BUILD)/libwheelfit.a $(BUILD)/libwheelfit.so.0 $(MANUALS)

$(BUILD)/wheelfit: $(call objects,$(PROGRAM_SOURCES)) $(BUILD)/libwheelfit.a
$(BUILD)/failing-wheelfit: $(call objects,$(PROGRAM_SOURCES) tests/standins/allocations.c) \
	$(BUILD)/libwheelfit.a
$(BUILD)/failing-wheelfit: LIBS += -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc
$(BUILD)/unit-tests: $(call objects,$(wildcard tests/unit/*.c)) $(BUILD)/libwheelfit.a
$(BUILD)/packaging-cases: $(BUILD)/tests/conformance/packaging.o $(BUILD)/libwheelfit.a
$(BUILD)/guess-cases: $(BUILD)/tests/conformance/guesses.o $(BUILD)/libwheelfit.a
$(BUILD)/fuzzer: $(BUILD)/tests/fuzz/fuzz.o $(BUILD)/libwheelfit.a
$(BUILD)/inflate-bench: $(BUILD)/tests/bench/inflate.o $(BUILD)/libwheelfit.a
$(addprefix $(BUILD)/,wheelfit failing-wheelfit unit-tests packaging-cases guess-cases fuzzer \
	inflate-bench):
	$(LINK) -o $@ $^ $(LIBS)

$(BUILD)/libwheelfit.a: $(LIBRARY_OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/libwheelfit.so.0: $(LIBRARY_OBJECTS)
	$(LINK) -shared -Wl,-soname,$(@F) -o $@ $^ $(LIBS)

$(BUILD)/%.o: %.c | $(BUILD)/.packages
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

$(BUILD)/embedded.o: $(BUILD)/embedded.c
	$(COMPILE) -c -o $@ $<

# The folders are listed so that removing a file counts as a change.
$(BUILD)/embedded.c: tools/embed $(EMBEDDED) $(shell find index -type d) | $(BUILD)/.packages
	tools/embed $(EMBEDDED) > $@

$(BUILD)/.packages:
	@$(PKG_CONFIG) --exists $(PACKAGES) || \
		{ echo "wheelfit needs $(PACKAGES); on Debian or Ubuntu run: tools/need build"; exit 1; }
	@mkdir -p $(@D) && touch $@

$(BUILD)/manual.%: tools/manual $(BUILD)/wheelfit
	tools/manual $(BUILD)/wheelfit $* > $@

install: all
	install -D -m 755 $(BUILD)/wheelfit "$(DESTDIR)$(PREFIX)/bin/wheelfit"
	install -D -m 644 include/wheelfit.h "$(DESTDIR)$(PREFIX)/include/wheelfit.h"
	install -D -m 644 $(BUILD)/libwheelfit.a "$(DESTDIR)$(PREFIX)/lib/libwheelfit.a"
	install -D -m 755 $(BUILD)/libwheelfit.so.0 "$(DESTDIR)$(PREFIX)/lib/libwheelfit.so.0"
	ln -sf libwheelfit.so.0 "$(DESTDIR)$(PREFIX)/lib/libwheelfit.so"
	install -d "$(DESTDIR)$(PREFIX)/lib/pkgconfig"
	sed 's|@PREFIX@|$(PREFIX)|; s|@VERSION@|$(VERSION)|; s|@LIBS@|$(LIBS)|' include/wheelfit.pc.in \
		> "$(DESTDIR)$(PREFIX)/lib/pkgconfig/wheelfit.pc"
	install -D -m 644 $(BUILD)/manual.man "$(SHARE)/man/man1/wheelfit.1"
	install -D -m 644 $(BUILD)/manual.bash "$(SHARE)/bash-completion/completions/wheelfit"
	install -D -m 644 $(BUILD)/manual.zsh "$(SHARE)/zsh/site-functions/_wheelfit"

# Programs with every library inside but glibc, and wheels that carry them; see docs/packaging.md.
DIST_ARCHS ?= x86_64 aarch64
DIST_GLIBC := 2.28
PARTS ?= $(BUILD)/parts
dist: $(addprefix dist-,$(DIST_ARCHS))
dist-%: parts = $(abspath $(PARTS))/$*
dist-%:
	@tools/need python dist
	tools/dist/parts $* $(DIST_GLIBC) $(PARTS)
	PKG_CONFIG_LIBDIR=$(parts)/lib/pkgconfig $(MAKE) $(SUBMAKE_FLAGS) -s $(BUILD)/$*/wheelfit \
		BUILD=$(BUILD)/$* CC=$(parts)/bin/cc AR=$(parts)/bin/ar PKG_CONFIG="pkg-config --static" \
		CFLAGS="-O2 -g0 -fstack-protector-strong" LDFLAGS="-s -pie -Wl,--gc-sections"
	install -D $(BUILD)/$*/wheelfit $(BUILD)/dist/wheelfit-$*
	$(PYTHON) tools/package/packaging_backend.py $(BUILD)/$*/wheelfit \
		manylinux_$(subst .,_,$(DIST_GLIBC))_$* $(BUILD)/dist $(parts)/licenses/*

# The program for Windows, with every library inside, and its wheel; see docs/windows.md.
MINGW := x86_64-w64-mingw32
WINDOWS_CFLAGS ?= -O2 -g0
WINDOWS_PARTS = $(abspath $(PARTS))/windows
MAKE_FOR_WINDOWS = PKG_CONFIG_LIBDIR=$(WINDOWS_PARTS)/lib/pkgconfig $(MAKE) $(SUBMAKE_FLAGS) -s \
	SYSTEM=windows BUILD=$(BUILD)/windows CC=$(MINGW)-gcc AR=$(MINGW)-ar EXTRA_PACKAGES=tre \
	PKG_CONFIG="pkg-config --static" CFLAGS="$(WINDOWS_CFLAGS)"
windows:
	@tools/need python dist mingw
	tools/dist/windows-parts $(PARTS)
	$(MAKE_FOR_WINDOWS) $(BUILD)/windows/wheelfit.exe
	$(PYTHON) tools/package/packaging_backend.py $(BUILD)/windows/wheelfit.exe win_amd64 \
		$(BUILD)/dist $(WINDOWS_PARTS)/licenses/*

# Threads get the stack that they have on Linux.
LINK_EXE = $(LINK) -s -static -Wl,--stack,8388608
$(BUILD)/wheelfit.exe: $(call objects,$(PROGRAM_SOURCES)) $(BUILD)/libwheelfit.a \
	$(BUILD)/manifest.res $(BUILD)/launchers.res
$(BUILD)/unit-tests.exe: $(call objects,$(wildcard tests/unit/*.c)) $(BUILD)/libwheelfit.a
# These tests need no library but Windows' own.
$(BUILD)/os-tests.exe: $(call objects,tests/windows/os.c tests/unit/harness.c $(OS_SOURCES) \
	$(patsubst %,src/base/%.c,file list path process report scope sync temporary text thread \
	unicode units))
$(BUILD)/unit-tests.exe $(BUILD)/os-tests.exe: $(BUILD)/manifest.res
$(addprefix $(BUILD)/,wheelfit.exe unit-tests.exe os-tests.exe):
	$(LINK_EXE) -o $@ $^ $(LIBS)

$(BUILD)/manifest.res: src/os/windows/manifest.xml
$(BUILD)/launchers.res: $(BUILD)/console-launcher.exe $(BUILD)/windowed-launcher.exe
$(BUILD)/%.res: src/os/windows/%.rc
	@mkdir -p $(@D)
	$(MINGW)-windres -I $(<D) -I $(BUILD) -O coff -o $@ $<

$(BUILD)/windowed-launcher.exe: LDFLAGS += -mwindows
$(BUILD)/%-launcher.exe: src/os/windows/launcher.c $(BUILD)/manifest.res
	$(LINK_EXE) -std=c11 -D__USE_MINGW_ANSI_STDIO=0 $(WARNINGS) -o $@ $^

# These install system packages first, so they build in a second make that can see them.
SUBMAKE_FLAGS = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
TEST_PYTHON = WHEELFIT_TEST_BUILD=$(abspath $(BUILD)) PYTHONPATH=$(CURDIR)/tests $(PYTHON)
# Many of the tests wait, so there are more of them at once than a small machine has cores.
TEST_JOBS ?= 4
TESTS ?= tests --ignore=tests/real --ignore=tests/windows
PYTEST = $(TEST_PYTHON) -m pytest $(PYTEST_FLAGS)

demo:
	@tools/need build python
	@$(MAKE) $(SUBMAKE_FLAGS) -s all
	@tools/demo $(BUILD)/wheelfit $(PYTHON)

test:
	@tools/need build python test mingw
	@$(MAKE) $(SUBMAKE_FLAGS) -s all $(BUILD)/unit-tests $(BUILD)/failing-wheelfit
	$(PYTEST) -n $(TEST_JOBS) $(TESTS)

# A sanitizer's report needs only line numbers, and these compile in half the time of -O1 -g.
SANITIZED_CFLAGS := -Og -g1
test-sanitized:
	@$(MAKE) --no-print-directory test BUILD=$(BUILD)/sanitized \
		CFLAGS="$(SANITIZED_CFLAGS) -fsanitize=address,undefined -fno-sanitize-recover=all"

test-allocations:
	@WHEELFIT_TEST_ALLOCATIONS=all $(MAKE) --no-print-directory test-sanitized \
		TESTS=tests/cli/test_allocations.py

# The tests in which a download, its hash and its unpacking run side by side.
THREADED_TESTS := $(addprefix tests/cli/test_,threads.py downloads.py bad_wheels.py cache.py)
# Older ThreadSanitizers cannot start under the address randomisation of newer kernels.
FIXED_ADDRESSES = $(shell setarch -R true 2>/dev/null && echo setarch -R)
test-threads: override BUILD := $(BUILD)/threads
test-threads:
	@tools/need build python test
	@$(MAKE) $(SUBMAKE_FLAGS) -s $(BUILD)/wheelfit BUILD=$(BUILD) \
		CFLAGS="$(SANITIZED_CFLAGS) -fsanitize=thread"
	$(FIXED_ADDRESSES) env $(PYTEST) -n $(TEST_JOBS) $(THREADED_TESTS)

# These run under Wine. They download a Python for Windows with micromamba, and the real torch.
WINDOWS_TESTS ?= tests/windows
test-windows: windows
	@tools/need test wine
	@$(MAKE_FOR_WINDOWS) $(BUILD)/windows/unit-tests.exe $(BUILD)/windows/os-tests.exe
	$(PYTEST) -n 2 $(WINDOWS_TESTS)

# The libraries take minutes to build, so this does without them. It runs the tests of os/, and has
# the cross-compiler check each file that needs no library's header but cJSON's, which is portable.
LIBRARY_HEADERS := archive|curl/|elf|isa-l/|minizip/|openssl/|regex|zlib
PORTABLE_SOURCES = $(shell grep -LE 'include <($(LIBRARY_HEADERS))' \
	$(filter-out src/os/% src/net/%,$(wildcard src/*/*.c)))
test-windows-quick:
	@tools/need build python test mingw wine
	@$(MAKE_FOR_WINDOWS) BUILD=$(BUILD)/quick/windows PKG_CONFIG=true CFLAGS=-O0 \
		$(BUILD)/quick/windows/os-tests.exe $(BUILD)/quick/windows/launchers.res
	@$(MINGW)-gcc -fsyntax-only -std=c11 $(FLAGS_windows) $(WARNINGS) -Iinclude -Isrc \
		$$($(PKG_CONFIG) --cflags libcjson) $(PORTABLE_SOURCES)
	WHEELFIT_TEST_BUILD=$(abspath $(BUILD))/quick $(PYTHON) -m pytest $(PYTEST_FLAGS) \
		tests/windows/test_os.py

test-real:
	@tools/need build python test images
	@$(MAKE) $(SUBMAKE_FLAGS) -s all dist
	$(PYTEST) tests/real

MODE ?= quick
test-packages:
	@tools/need build python test
	@$(MAKE) $(SUBMAKE_FLAGS) -s all
	$(TEST_PYTHON) tests/packages/run.py $(MODE) $(NAMES) --torch $(TORCHES)

bench:
	@tools/need build python test bench slurm
	@$(MAKE) $(SUBMAKE_FLAGS) -s all $(BUILD)/inflate-bench
	$(TEST_PYTHON) tests/bench/run.py $(CASES)/data $(BENCHES)

FUZZ_SECONDS ?= 180
fuzz:
	@tools/need build python test fuzz mingw
	@$(MAKE) $(SUBMAKE_FLAGS) -s $(BUILD)/fuzz/fuzzer BUILD=$(BUILD)/fuzz CC=clang \
		CFLAGS="-O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all"
	$(TEST_PYTHON) tests/fuzz/run.py $(BUILD)/fuzz/fuzzer $(FUZZ_SECONDS) $(FUZZ_TARGETS)

# Other projects' cases, which are not part of this repository. The benchmarks also take measured
# times and memory curves from $(CASES)/data/flash-attn-*.tsv.
CASES ?= ../shared
conformance: $(BUILD)/packaging-cases $(BUILD)/guess-cases $(BUILD)/wheelfit
	$(BUILD)/guess-cases $(CASES)/data/wheel-urls.tsv
	$(BUILD)/packaging-cases $(CASES)/data/packaging
	$(PYTHON) $(CASES)/cases/run-selection $(BUILD)/wheelfit
	$(PYTHON) tests/conformance/labels.py $(BUILD)/wheelfit $(CASES)/data/wheel-urls.tsv

lint:
	clang-format --dry-run -Werror $(C_FILES) $(KERNEL_FILES)
	printf '%s\n' $(filter %.c,$(filter-out $(WINDOWS_C_FILES),$(C_FILES))) | \
		xargs -P "$$(nproc)" -I {} clang-tidy --quiet {} -- $(SOURCE_FLAGS) -fno-caret-diagnostics
	ruff check .
	ruff format --check .
	mypy

# clang does not know `gnu_printf`, which is gcc's name for the standard printf on Windows.
lint-windows:
	@tools/need mingw
	clang-tidy --quiet $(filter %.c,$(WINDOWS_C_FILES)) -- --target=$(MINGW) -std=c11 \
		$(FLAGS_windows) -Dgnu_printf=printf -Iinclude -Isrc -fno-caret-diagnostics

format:
	clang-format -i $(C_FILES) $(KERNEL_FILES)
	ruff format .

# clang, not nvcc: it can still write PTX old enough for every driver.
ptx:
	clang -x cuda --cuda-device-only --cuda-gpu-arch=sm_50 -nocudainc -nocudalib -O2 -S \
		--cuda-path=/nonexistent -include __clang_cuda_builtin_vars.h \
		'-D__global__=__attribute__((global))' -o kernels/probe.ptx kernels/probe.cu

clean:
	rm -rf $(BUILD)

-include $(wildcard $(BUILD)/*.d $(BUILD)/*/*/*.d)
