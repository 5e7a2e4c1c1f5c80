"""Faulty subjects, made by switching on faults of faults.cuh alone and in pairs."""

import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Type:
    name: str
    family: str
    bits: int
    fraction: int = 0

    @property
    def is_float(self) -> bool:
        return "integer" not in self.family

    @property
    def exponent(self) -> int:
        return self.bits - self.fraction - 1

    def __str__(self) -> str:
        return f"{{{self.family}, {self.bits}, {self.fraction}}}"


TYPES = {
    each.name: each
    for each in (
        Type("f64", "ieee", 64, 52),
        Type("f32", "ieee", 32, 23),
        Type("f16", "ieee", 16, 10),
        Type("bf16", "ieee", 16, 7),
        Type("e5m2", "ieee", 8, 2),
        Type("e4m3", "no_infinity", 8, 3),
        Type("e2m1", "no_specials", 4, 1),
        *(Type(f"i{bits}", "signed_integer", bits) for bits in (4, 8, 16, 32)),
        *(Type(f"u{bits}", "unsigned_integer", bits) for bits in (8, 32)),
    )
}
SATURATIONS = {"none": "overflows", "finite": "clamps", "keep_inf": "clamps_finite"}


@dataclass(frozen=True)
class Conversion:
    """What a case declares."""

    source: Type
    target: Type
    lanes: int = 1
    mode: str = "rn"
    saturation: str = "none"
    via: Type | None = None

    def __str__(self) -> str:
        types = [each.name for each in (self.source, self.via, self.target) if each]
        return "-".join([*types, self.mode, self.saturation, f"x{self.lanes}"])


def conversion(
    types: str, lanes: int = 1, mode: str = "rn", saturation: str = "none"
) -> Conversion:
    source, *via, target = (TYPES[name] for name in types.split())
    return Conversion(source, target, lanes, mode, saturation, via[0] if via else None)


CONVERSIONS = [
    conversion("f64 f16"),
    conversion("f64 f32"),
    conversion("f64 bf16"),
    conversion("f32 f16"),
    conversion("f32 f16", 2, "rz"),
    conversion("f32 bf16", 2),
    conversion("f32 e4m3", 4, saturation="finite"),
    conversion("f32 e5m2"),
    conversion("f32 e2m1", 2, saturation="finite"),
    conversion("f16 e4m3", 2),
    conversion("bf16 e5m2", 4, saturation="finite"),
    conversion("bf16 f16", 2),
    conversion("e4m3 f16", 4),
    conversion("e2m1 bf16", 8),
    conversion("f32 i32", 1, "rz", "finite"),
    conversion("f16 i8", 4, "rn", "finite"),
    conversion("f64 u8", 1, "rz", "finite"),
    conversion("i32 bf16"),
    conversion("u32 f32"),
    conversion("i16 i8", 4, saturation="finite"),
    conversion("i8 f16", 4),
    conversion("i4 f16", 8),
    conversion("f32 f16 f32"),
    conversion("f32 bf16 i32", 1, "rz", "finite"),
    conversion("i32 f16 f64"),
]


@dataclass(frozen=True)
class Fault:
    name: str
    kinds: tuple[str, ...]  # What a diagnosis should name.
    says: str = ""  # Words that it should hold.
    habits: dict[str, object] = field(default_factory=dict)
    # Statements for one lane, which may change `from_lane`, `habits`, `in` and `out`.
    before: str = ""
    between: str = ""
    after: str = ""


def rounding_faults(case: Conversion) -> Iterator[Fault]:
    source, target = case.source, case.target
    for mode in ("rn", "rna", "rz", "rm", "rp", "ro"):
        if mode != case.mode:
            yield Fault(mode, ("rounding_mode",), f"({mode})", {"mode": mode})
    if case.via:
        yield Fault("skip", ("skipped_step",), f"the {case.via.name} step", {"via": "{}"})
        return
    precision = source.fraction if source.is_float else source.bits
    for via in (TYPES[name] for name in ("f32", "f16", "bf16")):
        if target.fraction < via.fraction < precision:
            yield Fault(f"via-{via.name}", ("double_rounding",), f"to {via.name}", {"via": via})
    dropped = precision - target.fraction
    if target.is_float and case.mode == "rn" and dropped > 4:
        yield Fault("guard-bits", ("sticky_bits",), habits={"guard_bits": 3})
        if source.is_float:
            masked = dropped // 2
            yield Fault("masked", ("sticky_bits",), f"low {masked} bits", {"masked_bits": masked})


def special_faults(case: Conversion) -> Iterator[Fault]:
    source, target = case.source, case.target
    habits = ["overflows", "clamps", "clamps_finite" if target.is_float else "gives_lowest"]
    for habit in habits if target.family != "no_specials" else []:
        if habit != SATURATIONS[case.saturation]:
            yield Fault(habit, ("saturation",), habits={"overflow": habit})
    for habit in ["flushes_inputs"] * source.is_float + ["flushes_results", "flushes_early"]:
        yield Fault(habit, ("subnormal_flush",), habits={"flush": habit})
    for habit in ("gives_zero", "gives_largest", "as_a_number"):
        yield Fault(f"nan-{habit}", ("nan",), habits={"nan": habit})
    for habit in ["positive_zeros"] + ["adds_zero"] * source.is_float:
        yield Fault(habit, ("zero_sign",), habits={"zero": habit})
    if not source.is_float:
        yield Fault("signedness", ("sign_extension",), habits={"flips_signedness": "true"})


def lane_faults(case: Conversion) -> Iterator[Fault]:
    lanes, bits = case.lanes, case.target.bits
    mask = "0x80808080"
    yield Fault("xor", ("source_clobber",), f"XORs {mask}", after=f"if (!more) src[0] ^= {mask};")
    yield Fault(
        "and", ("source_clobber",), "clears the bits 0x0000000f", after="if (!more) src[0] &= ~15u;"
    )
    if lanes == 1:
        return
    orders = {"reversed": [*reversed(range(lanes))], "rotated": [*range(1, lanes), 0]}
    for name, sources in orders.items():
        order = ", ".join(map(str, sources))
        route = f"const int order[] = {{{order}}}; from_lane = order[lane];"
        yield Fault(name, ("lane_order",), f"lanes {order}", before=route)
    yield Fault(
        "repeated", ("cross_lane",), "lane 0 into lane 1", before="if (lane == 1) from_lane = 0;"
    )
    leak = f"if (lane == 1) in |= get(src, 0, {case.source.bits}) >> {case.source.bits - 1};"
    yield Fault("input-leak", ("cross_lane",), "lane 0 into lane 1", between=leak)
    carry = f"if (lane == 1) out = (out + (get(dst, 0, {bits}) >> {bits - 1})) % (1 << {bits});"
    yield Fault("carry", ("cross_lane",), "lane 0 into lane 1", after=carry)
    yield Fault(
        "packing", ("sign_extension",), "as it packs", after=f"out = sign_extended(out, {bits});"
    )
    for kind, change in (
        ("rounding_mode", "mode = rp"),
        ("subnormal_flush", "flush = flushes_results"),
    ):
        tail = f"if (!more) habits.{change};"
        yield Fault(f"tail-{kind}", ("single_lane", kind), f"lane {lanes - 1}", before=tail)


def strange_faults(case: Conversion) -> Iterator[Fault]:
    """No kind of diagnosis describes these."""
    one = f"convert(1, {TYPES['i8']}, {case.source}, {{}})"
    yield Fault("one-input", ("unknown",), after=f"if (in == {one}) out ^= 1;")
    yield Fault("scattered", ("unknown",), after="if ((in + 1) * 2654435761u % 7 == 0) out ^= 2;")
    yield Fault("stuck-bit", ("unknown",), after="out &= ~2ULL;")


@dataclass(frozen=True)
class Subject:
    case: Conversion
    faults: tuple[Fault, ...]

    @property
    def name(self) -> str:
        return f"{self.case}/{'+'.join(fault.name for fault in self.faults) or 'correct'}"

    def body(self) -> str:
        case = self.case
        habits: dict[str, object] = {"mode": case.mode, "overflow": SATURATIONS[case.saturation]}
        habits["via"] = case.via or "{}"
        for fault in self.faults:
            habits |= fault.habits

        def statements(place: str) -> str:
            return " ".join(getattr(fault, place) for fault in self.faults)

        return f"""using namespace faults;
            for (int lane = 0; lane < {case.lanes}; ++lane) {{
              const bool more = lane + 1 < {case.lanes};
              int from_lane = lane;
              Habits habits{{}};
              {" ".join(f"habits.{key} = {value};" for key, value in habits.items())}
              {statements("before")}
              Bits in = get(src, from_lane, {case.source.bits});
              {statements("between")}
              Bits out = faults::convert(in, {case.source}, {case.target}, habits);
              {statements("after")}
              put(dst, lane, {case.target.bits}, out);
            }}"""

    def as_case(self, device: str) -> dict[str, Any]:
        case = self.case
        return {
            "id": self.name,
            "from": case.source.name,
            "via": [case.via.name] if case.via else [],
            "to": case.target.name,
            "round": case.mode,
            "saturation": case.saturation,
            "lanes": case.lanes,
            "constants": [1],
            "on": [device],
            "subject": {
                "include": ["faults.cuh"],
                "include_dirs": [str(Path(__file__).parent)],
                "body": self.body(),
            },
        }


def go_together(first: Fault, second: Fault) -> bool:
    """Two faults that set one switch are one fault, and two that move lanes blur into a third."""
    lane_kinds = {"lane_order", "cross_lane", "single_lane"}
    return not (
        set(first.kinds) & set(second.kinds)
        or first.habits.keys() & second.habits.keys()
        or (lane_kinds & set(first.kinds) and lane_kinds & set(second.kinds))
    )


def draw(seed: int, singles: int, pairs: int) -> list[Subject]:
    """For each conversion: a correct subject, a strange one, and single and paired faults."""
    chooser = random.Random(seed)
    subjects: dict[str, Subject] = {}
    for case in CONVERSIONS:
        faults = [*rounding_faults(case), *special_faults(case), *lane_faults(case)]
        couples = [pair for pair in itertools.combinations(faults, 2) if go_together(*pair)]
        chosen: list[tuple[Fault, ...]] = [(), (chooser.choice(list(strange_faults(case))),)]
        chosen += [(fault,) for fault in chooser.sample(faults, min(singles, len(faults)))]
        for pair in chooser.sample(couples, pairs):
            chosen += [pair, pair[:1], pair[1:]]
        for each in chosen:
            subject = Subject(case, each)
            subjects[subject.name] = subject
    return list(subjects.values())
