import pytest
from pydantic import TypeAdapter

from playmimic.core.privacy import SECRET, Options, masked, without_home


@pytest.mark.parametrize(
    "options",
    [
        {"api_token": "s3cr3t"},
        {"openai_key": "sk-s3cr3tAb91"},
        {"args": "--level 2 --token s3cr3t"},
        {"url": "https://s3cr3t-s3cr3t@example.com"},
        {"credentials": {"value": "s3cr3t"}},
        {"API_TOKENS": ["s3cr3t-s3cr3t"]},
        {"pwd": "s3cr3t"},
        {"apiKey": "s3cr3t"},
        {"DB_PASSWORD": "s3cr3t"},
        {"token_of_staging": "s3cr3t-s3cr3t"},
        {"environment": {"STEAM_KEY": "s3cr3t"}},
        {"server": "https://qa:s3cr3t@example.com/play"},
        {"server": "https://example.com/play?access_token=s3cr3t&level=2"},
        {"command": ["./game", "--auth-token", "s3cr3t"]},
        {"command": "./game --password=s3cr3t"},
    ],
)
def test_a_secret_is_masked_wherever_it_is_named(options):
    assert SECRET in str(masked(options)) and "s3cr3t" not in str(masked(options))


def test_a_games_own_tokens_keys_and_secrets_are_kept():
    options = {"tokens": 5, "token": 3, "secret": [4, 2], "secret_door": "north", "keys": ["Up"]}
    options |= {
        "has_secret": True,
        "level_key": "forest_01",
        "door_key": "red",
        "jump_key": "Control_L",
        "bypass": "fog",
        "author": "studio",
    }
    assert masked(options) == options


def test_only_the_home_folder_itself_becomes_a_tilde(monkeypatch):
    monkeypatch.setenv("HOME", "/home/al")
    text = 'File "/home/al/game.py", not /home/alex/game.py or /mnt/home/al, in /home/al.'
    assert without_home(text) == 'File "~/game.py", not /home/alex/game.py or /mnt/home/al, in ~.'


def test_options_come_back_as_they_were_given_without_the_home_folder_being_stored(monkeypatch):
    monkeypatch.setenv("HOME", "/home/al")
    options = {"url": "file:///home/al/map", "maps": ["/home/al/a,/home/al/b"], "tile": "~"}
    stored = TypeAdapter(Options).dump_json(options)
    assert b"/home/al" not in stored and TypeAdapter(Options).validate_json(stored) == options


def test_a_godot_node_is_not_taken_for_a_file_in_roots_home(monkeypatch):
    monkeypatch.setenv("HOME", "/root")
    assert without_home("/root/Meadow/Hero, /root/game/a.gd") == "/root/Meadow/Hero, ~/game/a.gd"
