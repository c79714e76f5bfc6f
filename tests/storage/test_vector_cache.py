import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import platformdirs
import pytest

import annotator
from annotator import Project, formats
from annotator.importing import import_records
from annotator.storage import vector_cache
from annotator.storage.vector_cache import VectorCache
from annotator.training import embedding_provider


@pytest.fixture
def project(tmp_path, reset_user_directories, rare_name_records, tiny_model):
    with Project(tmp_path / "机密.annotator", create=True) as project:
        import_records(project, rare_name_records[:40])
        annotator.use_encoder(project, tiny_model)
        yield project


@pytest.fixture
def project_path(tmp_path):
    (path := tmp_path / "项目").touch(0o600)
    return path


def get_user_cache_directory():
    return platformdirs.user_cache_path("Annotator", appauthor=False)


def run_command(*arguments):
    command = [sys.executable, "-m", "annotator", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True)


def test_vectors_belong_to_one_project_and_can_be_cleared(project, rare_name_records, tmp_path):
    texts = [record.text for record in rare_name_records[:5]]
    embedding_provider.create_embedding_provider(project).encode_texts(texts)
    assert not list(get_user_cache_directory().glob("vectors*"))
    with Project(annotator.backup(project.path, tmp_path / "copy")) as copy:
        assert embedding_provider.create_embedding_provider(copy).find_missing(texts) == texts
    assert embedding_provider.create_embedding_provider(project).find_missing(texts) == []
    size = vector_cache.get_cache_size(project.path)
    assert annotator.clear_vector_cache(project) == size > 0
    assert not list(tmp_path.glob("*vector*"))
    embedding_provider.create_embedding_provider(project).encode_texts(texts)
    assert "Cleared" in run_command("encoder", project.path, "--clear-cache").stderr
    assert not list(tmp_path.glob("*vector*"))


def test_training_reads_true_vectors_after_a_clear(project, rare_name_records):
    embeddings = embedding_provider.create_embedding_provider(project)
    text = rare_name_records[0].text
    embeddings.encode_texts([text])
    expected = embeddings.read_embeddings(text)
    annotator.clear_vector_cache(project)
    assert expected.any()
    assert np.array_equal(embeddings.read_embeddings(text), expected)


def test_read_only_directory_gets_no_cache_file(project, rare_name_records, tmp_path, monkeypatch):
    annotator.train(project)
    texts = [record.text for record in rare_name_records[60:70]]
    expected = list(annotator.tag(texts, project))
    annotator.clear_vector_cache(project)
    monkeypatch.setattr(os, "access", lambda path, mode: path != tmp_path)  # root ignores modes
    assert list(annotator.tag(texts, project)) == expected
    assert not list(tmp_path.glob("*vector*"))


def test_simulation_leaves_no_vectors(
    reset_user_directories, rare_name_records, tiny_model, tmp_path, monkeypatch
):
    with (gold := tmp_path / "gold.jsonl").open("wb") as file:
        formats.get_writer("jsonl")(rare_name_records[:5], file)
    (temporary_directory := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary_directory))
    assert len(list(annotator.simulate(gold, encoder=tiny_model, save=tmp_path / "saved"))) == 5
    assert not [*tmp_path.rglob("*vector*"), *get_user_cache_directory().glob("vectors*")]


def test_any_command_deletes_the_legacy_cache(reset_user_directories):
    (directory := get_user_cache_directory() / "vectors").mkdir(parents=True)
    for name in ("vectors.sqlite", "vectors.sqlite-wal"):
        (directory / name).write_bytes(b"vectors")
    run_command("--version")
    assert not directory.exists()


def test_cache_is_bounded_and_evicts_the_oldest(project_path, monkeypatch):
    monkeypatch.setattr(vector_cache, "MAX_CACHE_BYTES", 2_000_000)
    cache = VectorCache(project_path)
    for key in range(100):
        cache.put({key: bytes([key]) * 100_000})
    keys = sorted(cache.filter_cached_keys(range(100)))
    assert 10 < len(keys) <= 20
    assert keys == list(range(keys[0], 100))
    assert cache.get(99) == b"c" * 100_000
    assert cache.get(0) is None
    assert vector_cache.get_cache_size(project_path) < 2_200_000
    assert vector_cache.get_cache_path(project_path).stat().st_mode == project_path.stat().st_mode


def test_corrupt_cache_reads_as_empty_and_is_replaced(project_path):
    vector_cache.get_cache_path(project_path).write_bytes(b"no database" * 500)
    cache = VectorCache(project_path)
    assert cache.filter_cached_keys([1]) == set()
    assert cache.get(1) is None
    cache.put({1: b"x"})
    assert cache.get(1) == b"x"


def test_cache_can_be_deleted_during_writes(project_path):
    cache = VectorCache(project_path)

    def write_entries():
        for key in range(200):
            cache.put({key: bytes([key]) * 50_000})
            assert cache.get(key) in (None, bytes([key]) * 50_000)

    with ThreadPoolExecutor(1) as executor:
        writer = executor.submit(write_entries)
        while not wait([writer], timeout=0.02).done:
            vector_cache.delete_cache(project_path)
        writer.result()
    cache.put({1000: b"x"})
    assert cache.get(1000) == b"x"
