"""A table of closes as zipline's data, at full precision.

A bundle keeps three decimals, and `data.history` rounds to three, which moves weights by far more than the tolerance.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy
from zipline.assets import AssetDBWriter, AssetFinder
from zipline.data.bar_reader import NoDataOnDate
from zipline.data.data_portal import DataPortal
from zipline.data.session_bars import SessionBarReader
from zipline.pipeline.data import EquityPricing
from zipline.pipeline.loaders.frame import DataFrameLoader

from .ledger import VOLUME

_FIELDS = ("open", "high", "low", "close", "volume")


class ExactPortal(DataPortal):  # type: ignore[misc]
    def __init__(self, prices: pd.DataFrame, calendar: Any) -> None:
        prices = prices.dropna(axis="columns", how="all")
        sessions = calendar.sessions_in_range(prices.index[0], prices.index[-1])
        if len(closed := prices.index.difference(sessions)):
            raise ValueError(f"{closed[0]:%Y-%m-%d} is no session of {calendar.name}: give record_targets the calendar")
        self.closes = prices.reindex(sessions).set_axis(range(prices.shape[1]), axis="columns")  # by sid
        self._last_closes = self.closes.ffill()
        bars = dict.fromkeys(_FIELDS, self.closes) | {"volume": self.closes.notna() * VOLUME}
        self.pipeline_loaders = _PipelineLoaders(bars)
        super().__init__(
            _asset_finder(prices, calendar.name),
            trading_calendar=calendar,
            first_trading_day=sessions[0],
            equity_daily_reader=_Reader(bars, calendar),
        )

    def get_history_window(
        self, assets: Any, end_dt: Any, bar_count: int, frequency: str, field: str, *more: Any, **options: Any
    ) -> Any:
        if frequency != "1d":
            raise ValueError(f"`data.history` was asked for {frequency} bars, and the prices are daily")
        rounded = super().get_history_window(assets, end_dt, bar_count, frequency, field, *more, **options)
        if field not in ("price", "open", "high", "low", "close"):
            return rounded
        exact = self._last_closes.reindex(index=rounded.index, columns=[asset.sid for asset in rounded.columns])
        return rounded.mask(rounded.notna(), exact.to_numpy())


class _PipelineLoaders(dict[Any, DataFrameLoader]):
    def __init__(self, bars: dict[str, pd.DataFrame]) -> None:
        self._bars = bars

    def __missing__(self, column: Any) -> DataFrameLoader:
        if column.unspecialize() not in EquityPricing.columns or column.name not in self._bars:
            raise ValueError(f"the pipeline reads {column.qualname}, and there are only prices")
        self[column] = DataFrameLoader(column, self._bars[column.name].shift())  # a pipeline runs before the open
        return self[column]


class _Reader(SessionBarReader):  # type: ignore[misc]
    """Zipline's own InMemoryDailyBarReader raises AttributeError when asked for a price."""

    trading_calendar: Any = None
    sessions: Any = None
    first_trading_day: Any = None
    last_available_dt: Any = None

    def __init__(self, bars: dict[str, pd.DataFrame], calendar: Any) -> None:
        self._bars = bars
        self.trading_calendar = calendar
        self.sessions = bars["close"].index
        self.first_trading_day, self.last_available_dt = self.sessions[0], self.sessions[-1]

    def load_raw_arrays(self, columns: list[str], start_date: Any, end_date: Any, assets: Any) -> list[Any]:
        sids = [int(asset) for asset in assets]
        return [np.array(self._bars[field].loc[start_date:end_date, sids]) for field in columns]

    def get_value(self, sid: Any, dt: pd.Timestamp, field: str) -> Any:
        if dt not in self.sessions:
            raise NoDataOnDate(dt)
        return self._bars[field].at[dt, int(sid)]

    def get_last_traded_dt(self, asset: Any, dt: pd.Timestamp) -> Any:
        return self._bars["close"][asset.sid].loc[: dt.tz_localize(None)].last_valid_index() or pd.NaT


def _asset_finder(prices: pd.DataFrame, exchange: str) -> AssetFinder:
    equities = pd.DataFrame(
        {
            "symbol": prices.columns,
            "start_date": [column.first_valid_index() for _, column in prices.items()],
            "end_date": [column.last_valid_index() for _, column in prices.items()],
            "exchange": exchange,
        }
    )
    equities["auto_close_date"] = equities["end_date"] + pd.Timedelta(days=1)
    database = sqlalchemy.create_engine("sqlite://")
    exchanges = pd.DataFrame({"exchange": [exchange], "country_code": "US"})  # the domain of USEquityPricing
    AssetDBWriter(database).write(equities=equities, exchanges=exchanges)
    return AssetFinder(database)
