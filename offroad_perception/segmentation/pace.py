"""Which frames to segment, so that the model leaves the processor to the video."""

MOST_SAVED = 1.6  # turns; the part over 1 is carried, so that 16 of 30 does not round to 15


class Pace:
    def __init__(self) -> None:
        self._turns, self._time_s = 1.0, 0.0

    def due(self, time_s: float, rate: float) -> bool:
        turns = min(self._turns + abs(time_s - self._time_s) * rate, MOST_SAVED)
        self._turns, self._time_s = turns - (turns >= 1), time_s
        return turns >= 1
