import numpy as np

print(np.ones(10**7).sum())
signal = np.random.default_rng(1).random(1 << 25)  # peak
spectrum = np.fft.rfft(signal)  # peak
print(spectrum[0])
