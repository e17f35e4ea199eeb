"""What column names say: the unit, and whether they mean a time, a row number or a group."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

from gsbl_engine.core.expression import FUNCTIONS

SECONDS = {"ns": 1e-9, "us": 1e-6, "μs": 1e-6, "ms": 1e-3, "msec": 1e-3}
SECONDS |= dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0)
SECONDS |= dict.fromkeys(("min", "mins", "minute", "minutes"), 60.0)
SECONDS |= dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600.0)
SECONDS |= dict.fromkeys(("d", "day", "days"), 86400.0)

_TIME = "time|times|timestamp|timepoint|datetime|date|elapsed|tspan|tout|zeit|uhrzeit|datum|temps"
_TIME += "|tiempo|fecha|tempo|tijd|tid|czas|время|时间|時間|時刻"
_PERIOD = "years?|yr|jahr|months?|weeks?|days?|hours?|hrs?|minutes?|seconds?|secs?|millis|micros"
_NUMBERED = r"(?: (?:id|no|nr|num|number|name|label|code|index))?"
_COUNTER = re.compile(
    r"(?:|no|nr|id|idx|index|row|rows|rownames|line|obs|record|rn|sample|samples|point|scan"
    rf"|frame|seq|sequence|cycle|reading|counter|step|number|unnamed 0){_NUMBERED}"
)
_RUN = re.compile(rf"(?:run|trial|rep|repl|replicate|repeat|repetition|drop|sweep|shot){_NUMBERED}")
_IDENTIFIER = re.compile(
    r"(?:id|subject|subj|patient|participant|well|sample|specimen|batch|experiment|exp|dataset"
    rf"|group|series|container|flask|reactor|condition|treatment|strain|site){_NUMBERED}|.+ id"
)
_COUNTABLE = re.compile(rf"(?:individual|animal|mouse|rat|chick|plant|tree|station){_NUMBERED}")
_VARIABLE = re.compile(r"variable|var|species|channel|quantity|analyte|compound|signal|parameter")
_LENGTH = "[nuμmck]?m|in|ft|px"
_PLACE = re.compile(
    r"(?:[xyzr]|xx|xs|(?:[xyz] )?(?:position|pos|distance|dist|depth|height|place|location|space"
    r"|radius|coordinates?|coords?|ort|tiefe|abstand))"
    rf"(?: ?(?:vec|grid|mesh|star|axis|data)| (?:{_LENGTH}))?"
)
_SPREAD = re.compile(r"\b(?:sd|std|stdev|stddev|sem|stderr|standard (?:deviation|error))\b")
_BRACKETED = re.compile(r"(.*?\S)\s*(?:\(([^()]*(?:\([^()]*\)[^()]*)?)\)|\[([^\[\]]*)\])")
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[/%°^].*|-|[pnuμmcdkMG]?(?:s|m|g|V|A|N|K|C|F|J|W|L|l|M|Pa|Hz|mol|bar|Ohm|Ω)"
    r"|(?i:deg.*|rad|rpm|ppm|psi|a\.?u\.?|rfu|od|counts|volts?|amps?|h+:mm.*|mm:ss|units?|sequence|years?)"
)


@lru_cache(maxsize=1024)
def words(name: str) -> str:
    """'ElapsedTime_1' gives 'elapsed time 1'."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return " ".join(re.findall(r"[^\W\d_]+|\d+", spaced)).casefold()


def split_unit(header: str) -> tuple[str, str]:
    """'Temp (°C)' gives 'Temp' and '°C'. The brackets of x(1), V(out) and log(N) hold no unit."""
    found = _BRACKETED.fullmatch(header.translate(str.maketrans("（）［］", "()[]")))
    if found and found[1] not in (*FUNCTIONS, "ln"):
        unit = (found[2] or found[3] or "").strip()
        is_set_apart = header[len(found[1])].isspace()
        if unit == "t" or is_unit(unit) or (is_set_apart and not unit.isdigit()):
            return found[1], "" if unit == "t" else unit
    after = re.fullmatch(r"(.+?)(?: ?/ ?| in |, )(\S+)", header)
    if after and is_unit(after[2]) and not is_unit(after[1]):
        return after[1], after[2]
    return header, ""


def is_unit(text: str) -> bool:
    text = unicodedata.normalize("NFKC", text)
    return bool(_UNIT.fullmatch(text)) or text.casefold() in SECONDS


@lru_cache(maxsize=1024)
def time_rank(name: str) -> int:
    """3 for a name that says time, 2 for one that very likely does, 1 for one that may, or 0."""
    said = words(name)
    bare = " ".join(word for word in said.split() if word not in SECONDS and not word.isdigit())
    if re.fullmatch(rf"(?:elapsed |rel\w* |date )?(?:{_TIME})(?: stamp)?|x value", bare):
        return 3
    if (bare == "t" and name[0] == "t" and not name[-1].isdigit()) or re.fullmatch(_PERIOD, said):
        return 2
    return int(
        bool(
            re.search(
                rf"\b(?:{_TIME}|{_PERIOD}|age|generation)\b|^(?:t|tt|ts|min|ms)$", bare or said
            )
        )
    )


def time_unit(name: str) -> str:
    """The unit that ends a name such as time_min."""
    last = words(name).rpartition(" ")[2]
    return last if last in SECONDS or re.fullmatch(_PERIOD, last) else ""


def is_counter(name: str) -> bool:
    return bool(_COUNTER.fullmatch(words(name)))


def is_run(name: str) -> bool:
    return bool(_RUN.fullmatch(words(name)))


def is_identifier(name: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(words(name)))


def is_group(name: str) -> bool:
    """Also true of a name such as 'mouse', which may label the mice or count them."""
    return is_identifier(name) or bool(_COUNTABLE.fullmatch(words(name)))


def is_place(name: str) -> bool:
    """Whether the name would suit the place in a field, as 'x' and 'depth_cm' do."""
    return bool(_PLACE.fullmatch(words(name)))


def is_length(unit: str) -> bool:
    return bool(re.fullmatch(_LENGTH, unicodedata.normalize("NFKC", unit)))


def is_spread(name: str) -> bool:
    """Such as 'SD' or 'x_sem': the error bar of another column."""
    return bool(_SPREAD.search(words(name)))


def is_variable(name: str) -> bool:
    return bool(_VARIABLE.fullmatch(words(name)))
