"""Profiles of both kinds, built as XLA's profiler lays them out, and a module for them to be of."""

import gzip
import json
from typing import NamedTuple

from hlo_lsp.inputs.profiles.schema import message_class

SCAN = """\
HloModule jit_step, is_scheduled=true

activation {
  p = f32[100,100] parameter(0)
  ROOT doubled = f32[100,100] add(p, p), metadata={op_name="jit(step)/jvp(net)/while/body/act/add" source_file="model.py" source_line=4}
}

body {
  state = (s32[], f32[100,100]) parameter(0)
  i = s32[] get-tuple-element(state), index=0
  h = f32[100,100] get-tuple-element(state), index=1
  product = f32[100,100] dot(h, h), lhs_contracting_dims={1}, rhs_contracting_dims={0}, metadata={op_name="jit(step)/jvp(net)/while/body/dense/dot_general" source_file="model.py" source_line=3}
  add_fusion = f32[100,100] fusion(product), kind=kLoop, calls=activation, metadata={op_name="jit(step)/jvp(net)/while/body/act/add" source_file="model.py" source_line=4}
  one = s32[] constant(1)
  next = s32[] add(i, one)
  ROOT carried = (s32[], f32[100,100]) tuple(next, add_fusion)
}

condition {
  carry = (s32[], f32[100,100]) parameter(0)
  trip = s32[] get-tuple-element(carry), index=0
  two = s32[] constant(2)
  ROOT goes_on = pred[] compare(trip, two), direction=LT
}

negation {
  q = f32[100,100] parameter(0)
  ROOT negated = f32[100,100] negate(q), metadata={op_name="jit(step)/transpose(jvp(net))/head/neg" source_file="model.py" source_line=7}
}

ENTRY main {
  x = f32[100,100] parameter(0)
  zero = s32[] constant(0)
  start = (s32[], f32[100,100]) tuple(zero, x)
  loop = (s32[], f32[100,100]) while(start), condition=condition, body=body, metadata={op_name="jit(step)/jvp(net)/while" source_file="model.py" source_line=6}
  y = f32[100,100] get-tuple-element(loop), index=1
  ROOT negate_fusion = f32[100,100] fusion(y), kind=kLoop, calls=negation, metadata={op_name="jit(step)/transpose(jvp(net))/head/neg" source_file="model.py" source_line=7}
}
"""
HOST = "/host:CPU"


class Event(NamedTuple):
    """Its times are in microseconds."""

    name: str
    start: float
    length: float
    stats: dict


def op(name, start, length, module="jit_step", program=1, **stats):
    return Event(name, start, length, {"hlo_op": name, "hlo_module": module, "program_id": program, **stats})


def mark(name, start):
    return Event(f"end: {name}", start, 0, {})


def scan_on_cpu(at=0):
    """One run of SCAN. The loop's own time is 100, and its second trip runs on another thread."""
    first = [op("loop", at, 900), op("product", at + 50, 100), op("add_fusion", at + 150, 300)]
    second = [op("product", at + 450, 100), op("add_fusion", at + 550, 300), op("negate_fusion", at + 900, 100)]
    return {(HOST, "pool/1"): first, (HOST, "pool/2"): second}


def hlo_proto(shapes):
    """Just the names and the dimensions of some instructions of type f32."""
    instructions = [{"name": name, "shape": {"element_type": 11, "dimensions": dims}} for name, dims in shapes.items()]
    return message_class("Hlo")(module={"computations": [{"instructions": instructions}]}).SerializeToString()


def write_xplane(path, tracks, protos=None, device_stats=None, warnings=()):
    """`tracks` has the events of each device and line, and `protos` the modules by labels such as `jit_step(1)`."""
    space = message_class("Space")(warnings=warnings)
    for device in dict.fromkeys(device for device, _ in tracks):
        plane, names, kinds = space.planes.add(name=device), {}, {}

        def stats(values, names=names):
            def number(name):
                return names.setdefault(name, len(names) + 1)

            fields = {int: "signed", float: "real", str: "ref"}
            return [
                {"name": number(name), fields[type(value)]: number(value) if isinstance(value, str) else value}
                for name, value in values.items()
            ]

        for stat in stats(device_stats or {}):
            plane.stats.add(**stat)
        for (owner, name), events in tracks.items():
            line = plane.lines.add(name=name, timestamp_ns=1_700_000_000 * 10**9) if owner == device else None
            for event in events if line is not None else ():
                times = {"offset_ps": round(event.start * 1e6), "duration_ps": round(event.length * 1e6)}
                line.events.add(kind=kinds.setdefault(event.name, len(kinds) + 1), stats=stats(event.stats), **times)
        for table, entries in (plane.stat_names, names), (plane.event_kinds, kinds):
            for name, key in entries.items():
                table.add(key=key, value={"name": name})
    modules = [{"value": {"name": label, "stats": [{"data": proto}]}} for label, proto in (protos or {}).items()]
    space.planes.add(name="/host:metadata", event_kinds=modules)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(space.SerializeToString())
    return path


def write_trace(path, tracks):
    """A trace lacks the programs' ids."""
    devices, rows = list(dict.fromkeys(device for device, _ in tracks)), []
    for number, ((device, name), events) in enumerate(tracks.items()):
        where = {"pid": devices.index(device), "tid": number}
        rows.append({"ph": "M", "pid": where["pid"], "name": "process_name", "args": {"name": device}})
        rows.append({"ph": "M", **where, "name": "thread_name", "args": {"name": name}})
        for event in events:
            stats = {key: str(value) for key, value in event.stats.items() if key != "program_id"}
            rows.append({"ph": "X", **where, "ts": event.start, "dur": event.length, "name": event.name, "args": stats})
    text = json.dumps({"displayTimeUnit": "ns", "metadata": {"highres-ticks": True}, "traceEvents": [*rows, {}]})
    path.write_bytes(gzip.compress(text.encode(), compresslevel=1))
    return path
