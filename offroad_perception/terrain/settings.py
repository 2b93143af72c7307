"""Where the camera sits, and how what it sees becomes costs."""

import re
from dataclasses import dataclass
from typing import Any

from offroad_perception.errors import InputError
from offroad_perception.settings import Settings, setting

MAX_CELLS_A_SIDE = 2000


def cost_changes(text: str) -> dict[str, int]:
    """'grass=60, water=80' as a mapping."""
    changes = {}
    for entry in filter(str.strip, text.split(",")):
        match = re.fullmatch(r"\s*(\S.*?)\s*[=:]\s*([0-9]+)\s*", entry)
        if not match or int(match[2]) > 100 or match[1] in changes:
            raise ValueError("must be like 'grass=60,water=80': each class once, from 0 to 100")
        changes[match[1]] = int(match[2])
    return changes


def _checked_changes(value: Any) -> str:
    cost_changes(str(value))
    return str(value)


@dataclass(frozen=True, kw_only=True)
class MountSettings(Settings):
    mount_height_m: float | None = setting(
        None,
        "The lens's height above the ground. With it the pose comes from the odom topic; "
        "without it, from tf2.",
        between=(0.05, 20),
    )
    mount_pitch_deg: float | None = setting(
        None, "How far the camera looks down from level.", between=(-45, 90)
    )
    mount_roll_deg: float = setting(0.0, "How far it leans to the right.", between=(-180, 180))
    mount_yaw_deg: float = setting(0.0, "How far it looks to the left.", between=(-180, 180))
    mount_ahead_m: float = setting(0.0, "How far it is ahead of the base frame.", between=(-20, 20))
    mount_left_m: float = setting(0.0, "How far it is left of the base frame.", between=(-20, 20))
    base_frame: str = setting("base_link", "The vehicle's frame, unless odometry names another.")
    base_height_m: float = setting(0.0, "The base frame's height above the ground.", between=(0, 5))
    odom_frame: str = setting("odom", "The grid's frame, unless odometry names another.")
    bonnet_mask: str = setting("", "An image of the view: white on the vehicle itself, else black.")
    image_is_rectified: bool = setting(False, "The driver has already undone the distortion.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.mount_height_m is None) != (self.mount_pitch_deg is None):
            raise InputError("give both mount_height_m and mount_pitch_deg, or neither to use tf2")


@dataclass(frozen=True, kw_only=True)
class CostmapSettings(Settings):
    grid_size_m: float = setting(30.0, "The side of the square grid.", between=(4, 200))
    grid_resolution_m: float = setting(0.1, "The side of a cell.", between=(0.02, 1))
    grid_rate: float = setting(8.0, "The most grids a second.", between=(2, 100), live=True)
    sight_range_m: float = setting(12.0, "Ground farther off is not mapped.", between=(1, 50))
    class_costs: str = setting(
        "",
        "Costs that replace the class set's, as in grass=60,water=80. 100 is lethal.",
        parse=_checked_changes,
        live=True,
    )
    unseen_cost: int = setting(
        60,
        "What Nav2 pays for unseen ground. Never less than for the dearest drivable class.",
        between=(0, 98),
        live=True,
    )
    hazard_confidence: float = setting(
        0.5,
        "A tall hazard this certain is lethal at once, as is a low one with a fifth of the doubt. "
        "Others must outweigh what was seen before.",
        between=(0, 1),
        live=True,
    )
    max_rocking_deg: float = setting(
        3.0, "How far the body tilts on its suspension. More than this is a slope.", between=(0, 45)
    )
    max_mask_age_s: float = setting(
        0.5, "An older mask is not used, and the watchdog stops.", between=(0.05, 10), live=True
    )
    frozen_after_s: float = setting(
        0.4,
        "A picture unchanged for this long is a frozen camera. "
        "0 lets it be while parked, for simulators that add no noise.",
        between=(0, 10),
        live=True,
    )
    depth_topic: str = setting("", "A depth image registered to the camera's; empty for none.")
    depth_range_m: float = setting(8.0, "Depth is too noisy beyond this.", between=(1, 50))
    max_step_m: float = setting(
        0.2, "With depth: a higher step is lethal.", between=(0.02, 2), live=True
    )
    max_slope_deg: float = setting(
        25.0, "With depth: a steeper slope is lethal.", between=(1, 60), live=True
    )
    vehicle_height_m: float = setting(
        2.0, "With depth: the vehicle passes under anything higher.", between=(0.1, 20), live=True
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.vehicle_height_m <= self.max_step_m:
            raise InputError("vehicle_height_m must be more than max_step_m")
        if not 10 <= self.cells_a_side <= MAX_CELLS_A_SIDE:
            raise InputError(
                f"grid_size_m over grid_resolution_m must be 10 to {MAX_CELLS_A_SIDE} cells, "
                f"not {self.cells_a_side}"
            )

    @property
    def cells_a_side(self) -> int:
        return round(self.grid_size_m / self.grid_resolution_m)
