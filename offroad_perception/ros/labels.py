"""A message's header, to and from the form in which it crosses the link."""

from builtin_interfaces.msg import Time
from std_msgs.msg import Header

from offroad_perception.video.link.label import Label


def label_of(header: Header) -> Label:
    return Label(header.stamp.sec, header.stamp.nanosec, header.frame_id)


def header_of(label: Label) -> Header:
    return Header(stamp=Time(sec=label.sec, nanosec=label.nanosec), frame_id=label.frame_id)
