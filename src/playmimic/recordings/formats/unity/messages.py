"""A .demo file's protobuf messages, of which only the fields that are read here are declared."""

from collections.abc import Iterator
from functools import cache
from typing import Any, BinaryIO

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

FIRST_MESSAGE = 33  # after a summary, which a recorder that was killed never filled in
_LARGEST_MESSAGE = 1 << 28

# ML-Agents' own package holds these, but needs versions of NumPy and protobuf that are years old.
_FIELDS = {
    "Summary": {"records": (3, "int32")},
    "ActionSpec": {"axes": (1, "int32"), "branches": (3, "int32 ...")},
    "Brain": {
        "old_sizes": (3, "int32 ..."),
        "old_is_continuous": (6, "bool"),
        "actions": (9, "ActionSpec"),
    },
    "Floats": {"values": (1, "float ...")},
    "Sensor": {
        "shape": (1, "int32 ..."),
        "is_png": (2, "bool"),
        "png": (3, "bytes"),
        "floats": (4, "Floats"),
        "channel_map": (5, "int32 ..."),
        "name": (8, "bytes"),
    },
    "Info": {
        "oldest_vector": (1, "float ..."),
        "oldest_pngs": (2, "bytes ..."),
        "oldest_action": (4, "float ..."),
        "reward": (7, "float"),
        "is_done": (8, "bool"),
        "is_out_of_time": (9, "bool"),
        "sensors": (13, "Sensor ..."),
    },
    "Action": {"old": (1, "float ..."), "axes": (6, "float ..."), "choices": (7, "int32 ...")},
    "Record": {"info": (1, "Info"), "action": (2, "Action")},
}


def messages_in(file: BinaryIO) -> Iterator[bytes]:
    """From where the file stands. Raises ValueError where it is damaged."""
    while (length := _varint(file)) is not None:
        if length > _LARGEST_MESSAGE:
            raise ValueError("its length is impossible")
        if len(data := file.read(length)) < length:
            raise ValueError("the file ends inside it")
        yield data


def parse(kind: str, data: bytes) -> Any:
    try:
        return _class_of(kind).FromString(data)
    except DecodeError as error:
        raise ValueError("it cannot be decoded") from error


def _varint(file: BinaryIO) -> int | None:
    number = 0
    for place in range(10):
        if not (byte := file.read(1)):
            if place:
                raise ValueError("the file ends inside it")
            return None
        number |= (byte[0] & 0x7F) << 7 * place
        if byte[0] < 0x80:
            break
    return number


@cache
def _class_of(kind: str) -> Any:
    field_class = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="demo.proto", syntax="proto3")
    for name, fields in _FIELDS.items():
        message = file.message_type.add(name=name)
        for title, (number, declared) in fields.items():
            type_name, _, repeats = declared.partition(" ")
            label = field_class.LABEL_REPEATED if repeats else field_class.LABEL_OPTIONAL
            field = message.field.add(name=title, number=number, label=label)
            if type_name in _FIELDS:
                field.type, field.type_name = field_class.TYPE_MESSAGE, type_name
            else:
                field.type = getattr(field_class, f"TYPE_{type_name.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(file.SerializeToString())
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(kind))
