"""What the picture of a recording needs, in memory that does not grow with its length."""

import math
from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from dep_controller.arrays import Array
from dep_controller.errors import DepError
from dep_controller.recording.recording import Recording
from dep_controller.recording.series import Event, Series

HIGHEST_FREQUENCY = 5.0  # Hz
PIXELS = 2000  # Thinning leaves from half as many points to this many, and a panel has about 1000.
MOST_CURVES = 32  # With more muscles, a trace's last two columns are the range of them all.
_WINDOW, _LONGEST_WINDOW = 20.0, 40_000  # s and samples of each stretch whose spectrum is taken
_LONGEST_GAP = 10  # steps; a longer one is closed up for the spectrum.
_PATH_POINTS, _MOST_ENTRIES = 50_000, 500
_BEYOND_BELIEF = 1e12  # Matplotlib fails on spans that overflow.


class Spectrum:
    """Each column's amplitudes by Welch's method: Hann windows, which overlap by half."""

    def __init__(self) -> None:
        self._rest: Series | None = None  # What a further window will need.
        self._step = 0.0  # s
        self._frequencies: Array = np.zeros(0)
        self._power: Array | float = 0.0
        self._windows = 0

    def add(self, series: Series) -> None:
        """Take the next stretch."""
        series = Series(series.time, np.nan_to_num(series.values))
        self._rest = Series.joined([self._rest or series.between(1, 0), series]).rising()
        if len(self._rest.time) > 100:  # Enough to tell the rate.
            self._use_rest(whole=False)

    def result(self) -> tuple[Array, Array]:
        """Frequencies in Hz, and a row of amplitudes for each. It needs two samples."""
        if not self._windows:
            self._use_rest(whole=True)
        return self._frequencies, np.sqrt(np.divide(self._power, self._windows))

    def _use_rest(self, *, whole: bool) -> None:
        assert self._rest is not None
        time, values = self._rest
        step = self._step = self._step or float(np.median(np.diff(time)))
        place = np.cumsum(np.minimum(np.diff(time, prepend=time[0]) / step, _LONGEST_GAP))
        count = max(round(place[-1]) + 1, 2)
        size = count if whole else min(max(round(_WINDOW / step), 2), _LONGEST_WINDOW)
        if count < size:
            return
        hop, taper = size - size // 2, np.hanning(size + 1)[:-1]
        frequencies = np.fft.rfftfreq(size, step)
        self._frequencies = frequencies[frequencies <= HIGHEST_FREQUENCY]
        # Only between 0 and the highest frequency is half of the power on the negative side.
        sides = np.where(2 * np.arange(len(self._frequencies)) % size, 2, 1)
        power = []
        for column in values.T:
            windows = sliding_window_view(np.interp(np.arange(count), place, column), size)[::hop]
            waves = np.fft.rfft(taper * (windows - windows.mean(1, keepdims=True)))
            power.append(2 * sides * (abs(waves[:, : len(sides)] / taper.sum()) ** 2).sum(0))
        self._power, self._windows = self._power + np.transpose(power), self._windows + len(windows)
        used = min(int(place.searchsorted(len(windows) * hop - 0.5)), len(time) - 1)
        self._rest = Series(time[used:], values[used:])


class Summary:
    """A stretch of a recording. Its series keep every peak, but not every sample."""

    def __init__(self, first: Recording) -> None:
        self.muscles, count = first.muscles, len(first.muscles)
        self.start, self.end, self.problem = math.inf, -math.inf, ""
        self.events: list[Event] = []
        names = ("lengths", "targets", "tensions")
        self.traces = {name: _curves(Series(np.zeros(0), np.zeros((0, count)))) for name in names}
        self.spectra = {name: Spectrum() for name in names}
        self.hand = self.path = Series(np.zeros(0), np.zeros((0, 3)))
        # Where the entries of C that are followed lie in the matrix, when it is laid out flat.
        self.entries = np.arange(0, 2 * count**2, 1 + 2 * (count**2 // _MOST_ENTRIES))
        self.weights = Series(np.zeros(0), np.zeros((0, len(self.entries))))
        self.last_weights: Array = np.zeros((0, 0))
        self.has_delay = False
        self._readings = 0

    @classmethod
    def of(cls, pieces: Iterable[Recording], start: float = 0, end: float = math.inf) -> Self:
        """Sum up what lies from `start` to `end`, and read no further."""
        if not start < end:
            raise DepError(f"the start, {start:g} s, must lie before the end, {end:g} s")
        summary, reached = None, 0.0
        for piece in pieces:
            summary = summary or cls(piece)
            summary._add(piece, start, end)
            if reached > end:  # One piece more, for the rows that came late.
                break
            reached = piece.lengths.time.max(initial=reached)
        if summary is None or not summary.start < summary.end:
            lasts = f"; the recording lasts {reached:g} s" if reached <= end else ""
            raise DepError(f"fewer than two readings to draw{lasts}")
        return summary

    def _add(self, piece: Recording, start: float, end: float) -> None:
        def stretch(series: Series) -> Series:
            time, values = series.between(start, end)
            return Series(time, np.where(abs(values) < _BEYOND_BELIEF, values, np.nan))

        self.problem = piece.problem
        self.events += [event for event in piece.events if start <= event.time <= end]
        time = piece.lengths.between(start, end).time
        self._readings += len(time)
        self.start, self.end = time.min(initial=self.start), time.max(initial=self.end)
        for name, trace in self.traces.items():
            new = stretch(getattr(piece, name))
            self.traces[name] = self._thinned(Series.joined([trace, _curves(new)]))
            self.spectra[name].add(Series(new.time, new.values[:, :MOST_CURVES]))
        hand = stretch(piece.hand)
        self.hand = self._thinned(Series.joined([self.hand, hand]))
        self.path = _sampled(Series.joined([self.path, hand]), _PATH_POINTS)
        time, matrices = stretch(piece.weights)
        if len(time):
            self.last_weights = matrices[-1]
            self.has_delay |= bool(matrices[:, :, len(self.muscles) :].any())
            followed = Series(time, matrices.reshape(len(time), -1)[:, self.entries])
            self.weights = _sampled(Series.joined([self.weights, followed]), PIXELS)

    def _thinned(self, series: Series) -> Series:
        """The least and the greatest value in each pixel, once there are more than would show."""
        if max(self._readings, len(series.time)) <= 3 * PIXELS or not len(series.time):
            return series
        starts = _bins(series.time, PIXELS)
        extremes = [extreme.reduceat(series.values, starts) for extreme in (np.fmin, np.fmax)]
        values = np.stack(extremes, 1).reshape(2 * len(starts), -1)
        return Series(series.time[starts].repeat(2), values)


def _curves(series: Series) -> Series:
    time, values = series
    if values.shape[1] <= MOST_CURVES:
        return series
    extremes = (extreme.reduce(values, 1) for extreme in (np.fmin, np.fmax))
    return Series(time, np.column_stack([values[:, :MOST_CURVES], *extremes]))


def _sampled(series: Series, most: int) -> Series:
    if len(series.time) <= most:
        return series
    starts = _bins(series.time, most)
    return Series(series.time[starts], series.values[starts])


def _bins(time: Array, most: int) -> NDArray[np.intp]:
    """Where each bin starts. Widths are powers of two, so a wider one takes whole older ones."""
    width = 2.0 ** math.ceil(math.log2(max(time[-1] - time[0], 1e-9) / most))
    return np.flatnonzero(np.diff(time // width, prepend=-1))
