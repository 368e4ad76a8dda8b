# CP_COMPILER: stops at a C compiler that is too old for the host back end's vector loops, and names it.
AC_DEFUN([CP_COMPILER], [
AC_MSG_CHECKING([whether $CC is GCC 11, Clang 14 or later])
AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[
#if defined __clang__ ? __clang_major__ < 14 : __GNUC__ < 11
#error too old
#endif]])],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])
     cp_compiler=`$CC --version 2>&1 | sed 1q`
     AC_MSG_ERROR([the C compiler is too old: $cp_compiler
The library needs GCC 11, Clang 14 or later. Name one with CC, as in CC=gcc-11.])])
])
