"""The LLVM code generator: operations on `Value`s emit LLVM IR, which llvmlite compiles to machine code."""
