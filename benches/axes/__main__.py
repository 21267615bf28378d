"""Time every command, format, method and interface, beside the peers where they do the same job."""

from peers import sections

from . import commands, formats, interfaces, machine, methods, text

_SECTIONS: sections.Sections = {
    "records": text.record_lengths,
    "labels": text.label_counts,
    "scripts": text.scripts,
    "vectors": machine.vector_levels,
    "sizes": machine.input_sizes,
    "formats": formats.tables,
    "methods": methods.tables,
    "interfaces": interfaces.tables,
    "commands": commands.tables,
    "growth": commands.growth,
}

if __name__ == "__main__":
    sections.main("benches/grid", __doc__, _SECTIONS)
