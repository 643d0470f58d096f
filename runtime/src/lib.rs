//! Loading, linking, objects, the heap, threads and the interpreter.
