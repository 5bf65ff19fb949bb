"""XML with the line of each element, refusing what no label file needs: entities and deep nesting."""

from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from skyspeck.datasets.formats.files import UnreadableFile, read_bytes

NESTING_LIMIT = 32


def read_xml(path: Path) -> tuple[Element, dict[Element, int]]:
    """The root, with every tag in lower case and without its prefix, and the line of each element."""
    raw = read_bytes(path)
    content = raw.lstrip()  # XML allows nothing before its declaration
    skipped = raw.count(b"\n", 0, len(raw) - len(content))
    parser, builder = expat.ParserCreate(), TreeBuilder()
    lines: dict[Element, int] = {}
    open_tags: list[str] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(open_tags) == NESTING_LIMIT:
            raise ValueError(f"elements are nested over {NESTING_LIMIT} deep")
        open_tags.append(tag.rpartition(":")[2].lower())
        lines[builder.start(open_tags[-1], attributes)] = parser.CurrentLineNumber + skipped

    def refuse_entity(*declaration: object) -> None:
        raise ValueError("it declares an XML entity")

    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda tag: builder.end(open_tags.pop())
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        cause = f"not well-formed UTF-8 XML at column {error.offset + 1}: {expat.ErrorString(error.code)}"
        raise UnreadableFile(path, error.lineno + skipped, cause) from error
    except (ValueError, LookupError) as error:  # ours, or an encoding that expat lacks
        raise UnreadableFile(path, parser.CurrentLineNumber + skipped, str(error)) from error
    finally:
        parser.StartElementHandler = None  # it refers to the parser: a cycle that would keep the whole tree
    return builder.close(), lines
