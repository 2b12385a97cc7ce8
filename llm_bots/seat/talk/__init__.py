"""Plays chats and live pages, on which a seat takes turns before it goes on."""
