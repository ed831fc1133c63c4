"""What to take from a hubverse folder."""

from typing import Literal

from pydantic import Field

from baserate.model.fields import Strict, Text

# The ranking that hubs publish.
HUB_RANKING = "pairwise"

OutputType = Literal["quantile", "sample", "pmf", "median", "mean"]


class HubOptions(Strict):
    target: tuple[Text, ...] = Field((), description="Only this target. By default, all.")
    output_type: OutputType | None = Field(
        None, description="By default, the first of these that the hub has."
    )
    truth: Text | None = Field(
        None,
        description="The file or folder of outcomes. By default the oracle output in "
        "target-data, or else its time series.",
    )
    where: tuple[Text, ...] = Field(
        (),
        description="Keep only forecasts with this column:value, of a task id or model_id. "
        "A column's values are alternatives.",
    )
    exclude: tuple[Text, ...] = Field((), description="Leave out forecasts with this column:value.")
    categories: Text | None = Field(
        None, description="A pmf's categories in order (low,mid,high). By default, tasks.json's."
    )
    reason: Text | None = Field(None, description="Why stored outcomes or forecasts are changing.")
    on_error: Literal["refuse", "skip"] = Field(
        "refuse", description="Whether a bad file or forecast refuses the hub, or is left out."
    )
    dry_run: bool = Field(False, description="Check the hub and count, but store nothing.")
