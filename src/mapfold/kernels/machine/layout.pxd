# The machine's structs. They point at each other, which `cython.struct` cannot express.

cdef union Payload:
    long long whole
    double real
    unsigned char *text
    Value *items
    Collection *collection
    void *python

cdef struct Value:
    Payload data
    unsigned int length  # the bytes of a string, or the items of a tuple or match
    unsigned int kind

cdef struct Collection:
    Value *items  # for a dict or a set, keys and values in turn
    Py_ssize_t count
    Py_ssize_t capacity
    unsigned int *index  # a hash index of entry numbers, from 1; NULL while it is small
    Py_ssize_t index_size
    int flavour
    void *original  # the object, if it is one of the function's constants

cdef struct Instruction:
    void *run
    Value *out
    Value *a
    Value *b
    Value *c
    Instruction *jump  # where a test goes unless it comes out as `option` says
    Instruction *handler  # where an exception goes; NULL leaves the record to the interpreter
    Value **operands  # `a`, `b`, `c` and any more
    int count
    int option
    void *function  # the Python that defines it
    void *helper  # an object that was prepared for it, such as a Regex

ctypedef Instruction *(*Operation)(Instruction *, object) except? NULL

cdef struct RegexNode:
    int kind
    int option
    RegexNode *next
    RegexNode *other
    Py_ssize_t least
    Py_ssize_t most
    unsigned char *text
    unsigned int *table
    void *characters
