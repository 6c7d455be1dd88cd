"""A seeded synthetic stand-in with the station file's schema. No value in it is a measurement."""

import numpy as np
import pandas as pd

from coursework.pm25.dataset.station import COLUMNS, ROWS

COMPASS = ["N", "NNE", "NE", "ENE", "E", "ESE", "SE", "SSE", "S", "SSW", "SW", "WSW", "W", "WNW", "NW", "NNW"]

# Instruments that fail together, and in how many rows. No two outages share a row, so the first three
# leave exactly 780 rows incomplete in the columns that the coursework models.
OUTAGES = [
    (["PM2.5"], 690),
    (["wd"], 70),
    (["TEMP", "PRES", "DEWP", "RAIN", "wd", "WSPM"], 20),
    *(([name], 500) for name in ("PM10", "SO2", "NO2", "CO", "O3")),
]


def synthetic_station() -> pd.DataFrame:
    random = np.random.RandomState(501)  # Unlike Generator, its stream is the same in every NumPy.
    time = pd.date_range("2013-03-01", periods=ROWS, freq="h")
    calendar = {name: getattr(time, name) for name in ("year", "month", "day", "hour")}
    table = pd.DataFrame(
        {"No": np.arange(1, ROWS + 1), **calendar, **_readings(time, random), "station": "Synthetic"}
    )
    rows = random.permutation(ROWS)
    for columns, count in OUTAGES:
        table.loc[rows[:count], columns] = np.nan
        rows = rows[count:]
    return table[COLUMNS]


def _readings(time: pd.DatetimeIndex, random: np.random.RandomState) -> dict[str, np.ndarray]:
    """Haze builds in damp, still, cold air and clears in a north-westerly or in rain."""

    def drift(hours: float) -> np.ndarray:
        """Noise of unit variance that remembers about `hours` of its past."""
        memory = np.exp(-np.arange(6 * hours) / hours)
        noise = random.standard_normal(ROWS + len(memory) - 1)
        return np.convolve(noise, memory / np.linalg.norm(memory), "valid")

    summer = np.cos(2 * np.pi * (time.day_of_year.to_numpy() - 200) / 365.25)
    afternoon = np.cos(2 * np.pi * (time.hour.to_numpy() - 15) / 24)
    damp = drift(30)
    temperature = 13 + 14 * summer + 4 * afternoon + 2.5 * drift(48)
    dryness = 9 * np.exp(0.25 * afternoon - 0.25 * summer - 0.45 * damp)
    rain = 2 * np.maximum(0.6 * damp + 0.8 * drift(3) + 0.5 * summer - 1.9, 0)
    wind = 1.5 * np.exp(0.25 * afternoon - 0.2 * damp + 0.45 * drift(6))
    bearing = np.arctan2(drift(8) + 0.3 * damp, drift(8) - 0.3 * damp)
    clearing = wind * (1 + np.cos(bearing + np.pi / 4))
    bad_winter = time >= "2016-09-01"  # A shift that no feature explains, so test residuals are biased.
    haze = (0.45 - 0.2 * summer) * damp - 0.2 * summer - 0.1 * clearing - 0.4 * rain + 0.25 * bad_winter
    haze += 0.42 * drift(12)

    def pollutant(typical: float, logarithm: np.ndarray, ceiling: float) -> np.ndarray:
        return np.clip(typical * np.exp(logarithm), 2, ceiling).round()

    fine = pollutant(80, haze, 900)
    return {
        "PM2.5": fine,
        "PM10": fine + pollutant(22, 0.6 * drift(6), 99),
        "SO2": pollutant(14, 0.55 * haze - 0.3 * summer + 0.6 * drift(12), 400),
        "NO2": pollutant(55, 0.5 * haze + 0.33 * drift(6), 290),
        "CO": pollutant(13, 0.8 * haze + 0.33 * drift(12), 100) * 100,
        "O3": pollutant(40, 0.6 * summer + 0.6 * afternoon - 0.1 * haze + 0.4 * drift(6), 400),
        "TEMP": temperature.round(1),
        "PRES": (1012 - 11 * summer - damp + 4 * drift(48)).round(1),
        "DEWP": (temperature - dryness).round(1),
        "RAIN": rain.round(1),
        "wd": np.array(COMPASS)[np.round(bearing * 8 / np.pi).astype(int) % 16],
        "WSPM": wind.round(1),
    }
