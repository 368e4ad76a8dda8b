# The test of a compiler's version, as a source file.
m4_define([_CP_NEW_ENOUGH], [[
#if defined __clang__ ? __clang_major__ < 22 : __GNUC__ < 16
#error too old
#endif]])

# CP_PREFER_NEW_COMPILER(VARIABLE, LANGUAGE, CANDIDATES): unless the user named a compiler, takes the first candidate
# that is new enough. A system whose default compiler is old often has a newer one beside it. Autoconf's own search
# finds a cross compiler.
AC_DEFUN([CP_PREFER_NEW_COMPILER], [
AS_IF([test -z "$$1$host_alias"], [
    cat >conftest.c <<_CP_EOF
_CP_NEW_ENOUGH
_CP_EOF
    for cp_candidate in $3; do
        AS_IF([$cp_candidate -E -x $2 conftest.c >/dev/null 2>&1], [$1=$cp_candidate; break])
    done
    rm -f conftest.c
])
])

# CP_COMPILER: stops at a C compiler that is too old, and names it.
AC_DEFUN([CP_COMPILER], [
AC_MSG_CHECKING([whether $CC is GCC 16, Clang 22 or later])
AC_COMPILE_IFELSE([AC_LANG_PROGRAM([_CP_NEW_ENOUGH])],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])
     cp_compiler=`$CC --version 2>&1 | sed 1q`
     AC_MSG_ERROR([the C compiler is too old: $cp_compiler
The library needs GCC 16, Clang 22 or later. Name one with CC, as in CC=gcc-16.])])
])

# CP_CXX_COMPILER: sets cp_have_cxx. Only tests and the benchmark need C++, so an old compiler does not stop the build.
AC_DEFUN([CP_CXX_COMPILER], [
# Autoconf 2.71's probe for C++11 does not compile as C++20, so it lowers the standard of a new compiler.
CXX=${CXX% -std=gnu++11}
AC_LANG_PUSH([C++])
AC_MSG_CHECKING([whether $CXX is GCC 16, Clang 22 or later])
AC_COMPILE_IFELSE([AC_LANG_PROGRAM([_CP_NEW_ENOUGH])], [cp_have_cxx=yes], [cp_have_cxx=no])
AC_MSG_RESULT([$cp_have_cxx])
AS_IF([test $cp_have_cxx = no], [
    cp_compiler=`$CXX --version 2>&1 | sed 1q`
    AC_MSG_WARN([the C++ compiler is too old for the emulator and the host benchmark: $cp_compiler])])
AC_LANG_POP([C++])
])
