# Cross-builds for AArch64 with Debian's compiler. Name the folder that holds the arm64 libraries
# in CMAKE_PREFIX_PATH; the libraries that are only headers are this machine's own.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
