from evaluator.compiled import kernel


def test_a_kernel_works_where_numba_cannot_keep_it():
    """numba finds no cache folder for code without a file, just as it finds none in a read-only install."""
    assert kernel(eval("lambda value: 2 * value"))(21) == 42
