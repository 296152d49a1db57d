import numpy as np

from ...case import Case, Refusal, f16, f32, f64, random

c64, c128 = np.complex64, np.complex128
Z = random(2, 3, 4, dtype=c64)


def dft(size, inverse=False):
    """The matrix of the discrete Fourier transform."""
    matrix = np.exp(-2j * np.pi * np.outer(range(size), range(size)) / size)
    return np.linalg.inv(matrix) if inverse else matrix


CASES = [
    Case("Complex", [f32([1, 2]), f32([[3], [-4]])], c64([[1 + 3j, 2 + 3j], [1 - 4j, 2 - 4j]])),
    Case("Complex", [f64(1), f64(np.inf)], c128(complex(1, np.inf)), rtol=0),
    Case("Complex", [f32([]), f32(1)], c64([]), note="empty"),
    Refusal("Complex", [f32(1), f64(1)], "float64"),
    Case("Real", [c64([1 + 2j, -3j])], f32([1, 0])),
    Case("Real", [f16([1, -2])], f16([1, -2])),
    Case("Imag", [c128([1 + 2j, -3j])], f64([2, -3])),
    Case("Imag", [c64([])], f32([]), note="empty"),
    Case("Complex", [f32([1, 2]), f32(3)], lambda real, imag: real + 1j * imag, types=[c64]),
    Case("Real", [c64([1 + 2j])], np.real, types=[f32]),
    Case("Imag", [c64([1 + 2j])], np.imag, types=[f32]),
    Case("Conj", [Z], lambda z: z.real - 1j * z.imag),
    Case("AngleV2", [Z], lambda z: np.log(z).imag, types=[f32]),
    Case("AngleV2", [f16([-1, -0.0, 2, np.nan])], f16([np.pi, 0, 0, np.nan])),
    Case("AngleV2", [np.int8([-1, 1])], f32([np.pi, 0])),
    Case("FFT", [Z], lambda z: z @ dft(4)),
    Case("FFT2D", [Z], lambda z: dft(3) @ z @ dft(4)),
    Case("IFFT", [Z], lambda z: z @ dft(4, True)),
    Case("IFFT2D", [Z], lambda z: dft(3, True) @ z @ dft(4, True)),
    Case("FFT", [c64([])], c64([]), note="empty"),
    Refusal("FFT2D", [c64([1])], "needs at least 2"),
]
