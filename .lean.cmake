# llama-cpp-python forces on llama.cpp's `common` library, which it never calls and which is half of the compile.
set(LLAMA_BUILD_COMMON OFF)
