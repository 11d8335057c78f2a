"""A zipped Collada document, which its manifest may name."""

from pathlib import Path
from urllib.parse import unquote

from ndotl import Archive, Folder, Model
from ndotl_plugins.readers.xml_tree import parse_xml
from ndotl_plugins.readers.zip import list_models, read_main_model


def read(path: Path, directory: Folder) -> Model:
    archive = Archive(path)
    members = [member for member in list_models(archive, directory) if member.suffix.lower() == ".dae"]
    if manifest := archive.search_file("manifest.xml", archive.root):
        url = next(parse_xml(manifest.read_bytes()).iter("dae_root"), None)
        name = "" if url is None else unquote((url.text or "").strip().partition("#")[0])
        main = archive.search_file(name, manifest.parent)
        members.sort(key=lambda member: member != main)
    return read_main_model(archive, directory, members)
