"""The Free Spoken Digit Dataset as mel-frequency cepstra."""

import io
from pathlib import PurePosixPath

import numpy as np
from common import files_in
from scipy import fft
from scipy.io import wavfile

RATE = 8000
WINDOW = 200
BANDS = 26
CEPSTRA = 13


def cepstra(samples, hop):
    emphasised = np.diff(samples / 32768, prepend=0) + 0.03 * samples / 32768
    frames = np.lib.stride_tricks.sliding_window_view(emphasised, WINDOW)[::hop]
    power = np.abs(fft.rfft(frames * np.hamming(WINDOW), 256)) ** 2
    mels = np.log1p(fft.rfftfreq(256, 1 / RATE) / 700)
    centres, step = np.linspace(0, mels[-1], BANDS + 2, retstep=True)
    triangles = np.maximum(1 - np.abs(mels - centres[1:-1, None]) / step, 0)
    return fft.dct(np.log(power @ triangles.T + 1e-10), norm="ortho")[:, :CEPSTRA]


def recordings(hop=80):
    """The training and the test set, as lists of (digit, speaker, frames). Takes 0-4 are test."""
    train = []
    test = []
    for path, data in sorted(files_in("fsdd/recordings.tar.gz").items()):
        digit, speaker, take = PurePosixPath(path).stem.split("_")
        frames = cepstra(wavfile.read(io.BytesIO(data))[1], hop)
        (test if int(take) < 5 else train).append((digit, speaker, frames))
    return train, test
