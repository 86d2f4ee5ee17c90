"""From a registry's Protobuf schemas to descriptors."""

import re
import subprocess
import sys
from base64 import b64decode
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

from streams.schema_registry.client import WriterSchema

_NAME = "tickerfeed-input.proto"
_BASE64 = re.compile(r"[A-Za-z0-9+/=\s]+")
_IMPORT = re.compile(r"""(?:^|;)\s*import\s+(?:public\s+|weak\s+)?["']([^"']+)""", re.MULTILINE)
# A registry leaves these imports out of a schema's references. Each prefix, and the package that has them.
_BUILT_IN = {"google/protobuf/": "", "google/type/": "", "confluent/": "confluent_kafka.schema_registry."}


def file_descriptors(schema: WriterSchema) -> list[FileDescriptorProto]:
    """Each file after those that it imports, so the schema's own is last."""
    files: dict[str, FileDescriptorProto] = {}

    def add_imports(names: list[str]) -> None:
        for name in names:
            if name not in files:
                add(name, schema.references.get(name))

    def add(name: str, text: str | None) -> None:
        if text is None or _BASE64.fullmatch(text):
            file = FileDescriptorProto.FromString(_built_in(name) if text is None else b64decode(text))
            add_imports(list(file.dependency))
        else:
            add_imports(_IMPORT.findall(text))
            file = _compiled(text, FileDescriptorSet(file=files.values()))
        file.name = name
        files[name] = file

    add(_NAME, schema.text)
    return list(files.values())


def _built_in(name: str) -> bytes:
    for prefix, package in _BUILT_IN.items():
        if name.startswith(prefix):
            module = import_module(f"{package}{name.removesuffix('.proto').replace('/', '.')}_pb2")
            return bytes(module.DESCRIPTOR.serialized_pb)
    raise ValueError(f"it imports {name}, which is not among its references")


def _compiled(text: str, imports: FileDescriptorSet) -> FileDescriptorProto:
    """For registries that only give the text of a .proto file, as Apicurio does."""
    with TemporaryDirectory() as folder:
        Path(folder, _NAME).write_text(text, "utf-8")
        Path(folder, "imports").write_bytes(imports.SerializeToString())
        options = ["-I.", "--descriptor_set_in=imports", "--descriptor_set_out=compiled", _NAME]
        done = subprocess.run(
            [sys.executable, "-m", "grpc_tools.protoc", *options], cwd=folder, capture_output=True, text=True
        )
        if done.returncode:
            raise ValueError(done.stderr.strip())
        return FileDescriptorSet.FromString(Path(folder, "compiled").read_bytes()).file[0]
