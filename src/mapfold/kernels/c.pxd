# Builtins of the C compiler and of CPython that Cython does not declare itself.

cdef extern from *:
    ctypedef unsigned long long uint128 "__uint128_t"
    unsigned int trailing_zeros "__builtin_ctzll" (unsigned long long) noexcept nogil
    int leading_zeros "__builtin_clzll" (unsigned long long) noexcept nogil
    unsigned long long swap_bytes "__builtin_bswap64" (unsigned long long) noexcept nogil
    bint add_overflows "__builtin_saddll_overflow" (long long, long long, long long *) noexcept nogil
    bint subtraction_overflows "__builtin_ssubll_overflow" (long long, long long, long long *) noexcept nogil
    bint product_overflows "__builtin_smulll_overflow" (long long, long long, long long *) noexcept nogil
    void prefetch "__builtin_prefetch" (const void *) noexcept nogil

cdef extern from "Python.h":
    bint PyUnicode_IS_COMPACT_ASCII(object) noexcept
    void *PyUnicode_DATA(object) noexcept
    Py_ssize_t PyUnicode_GET_LENGTH(object) noexcept
    const char *PyUnicode_AsUTF8AndSize(object, Py_ssize_t *) except NULL
    str PyUnicode_DecodeUTF8(const char *, Py_ssize_t, const char *)
    long long PyLong_AsLongLongAndOverflow(object, int *) except? -1
    int PyByteArray_Resize(object, Py_ssize_t) except -1
    bytearray PyByteArray_FromStringAndSize(const char *, Py_ssize_t)
    int PyErr_CheckSignals() except -1
    bint PyErr_GivenExceptionMatches(object, object) noexcept
    bint PyGen_CheckExact(object) noexcept
