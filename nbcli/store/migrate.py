"""Models of earlier formats as today's. Nothing else knows how they were saved."""

from msgspec.structs import replace

from nbcli.features.registry import FORMAT_1, fields_for
from nbcli.store.schema import SavedModel


def migrated(saved: SavedModel) -> SavedModel:
    if saved.version == 1:
        fields = fields_for(saved.settings, FORMAT_1)
        saved = replace(saved, settings=replace(saved.settings, fields=fields))
    return saved
