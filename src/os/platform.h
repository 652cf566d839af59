/* What is settled about the operating system when wheelfit is compiled for it. */
#ifndef WF_OS_PLATFORM_H
#define WF_OS_PLATFORM_H

#include <stdbool.h>

#ifdef _WIN32

#define WF_ON_WINDOWS true
#define WF_THIS_SYSTEM "windows"
/* wheelfit writes the first of these. A user, or another program, may write either. */
#define WF_PATH_SEPARATORS "/\\"
#define WF_SEARCH_SEPARATOR ";"
#define WF_PROGRAM_SUFFIX ".exe"
#define WF_CUDA_DRIVER "nvcuda.dll"
/* To the compiler, plain `printf` means Microsoft's, which lacks "%zu". */
#define WF_PRINTF_STYLE gnu_printf
/* A full quota is a full disk there. */
#define WF_EDQUOT ENOSPC
/* Only an administrator may make a symbolic link, or sync a whole disk. */
#define WF_MAKES_SYMLINKS false
#define WF_SYNCS_WHOLE_DISK false
#define WF_NAMES_IGNORE_CASE true
/* A file that a program has loaded cannot be deleted under any of its names. */
#define WF_LOADED_FILES_STAY true

/* Where Python, pip and their environments keep things. */
#define WF_PYTHON_NAME "python"
#define WF_PYTHON_SCRIPTS "Scripts"
#define WF_PIP_CONFIG "pip.ini"

#else

#define WF_ON_WINDOWS false
#define WF_THIS_SYSTEM "linux"
#define WF_PATH_SEPARATORS "/"
#define WF_SEARCH_SEPARATOR ":"
#define WF_PROGRAM_SUFFIX ""
#define WF_CUDA_DRIVER "libcuda.so.1"
#define WF_PRINTF_STYLE printf
#define WF_EDQUOT EDQUOT
#define WF_MAKES_SYMLINKS true
#define WF_SYNCS_WHOLE_DISK true
#define WF_NAMES_IGNORE_CASE false
#define WF_LOADED_FILES_STAY false

#define WF_PYTHON_NAME "python3"
#define WF_PYTHON_SCRIPTS "bin"
#define WF_PIP_CONFIG "pip.conf"

#endif

#endif
