; Typed pointers. The bitcode beside this file is what `llvm-as` of LLVM 14 makes of it.

source_filename = "llvm14.ll"

@x = global i8* null
