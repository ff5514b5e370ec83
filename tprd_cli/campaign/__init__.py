"""The experimenter's questions: how does each input act, and what should be run next?"""
