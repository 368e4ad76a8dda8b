#!/bin/sh
# examples/residual.c prints the same on any number of ranks.
# shellcheck source=tests/package/tap.sh
. "${top_srcdir:?}/tests/package/tap.sh"

# u = x^2 has a second difference of 2 everywhere, so each residual is 2 - (2 + k / 8) for k from 0 to 3 in turn.
expected=$top_srcdir/tests/package/expected/residual.txt
for ranks in 1 3; do
    check_unless "$([ -n "$MPIRUN" ] || echo "no mpirun")" "the residual norms on $ranks ranks" \
        prints "$expected" "$top_srcdir/tests/mpi/start.sh" $ranks "$top_builddir/tests/mpi/residual"
done
