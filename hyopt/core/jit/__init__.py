"""Compiling kernels. Only this package touches Numba's and llvmlite's internals."""
