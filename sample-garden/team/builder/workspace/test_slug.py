import unittest

from slug import slug


class Slug(unittest.TestCase):
    def test_words_are_joined(self):
        self.assertEqual(slug("  Hello,  World! "), "hello-world")

    def test_apostrophes_split_no_word(self):
        self.assertEqual(slug("Don't panic"), "dont-panic")

    def test_published_release_links_stay(self):
        self.assertEqual(slug("Release 2.0"), "release-2-0")

    def test_published_issue_links_stay(self):
        self.assertEqual(slug("Newsletter #12"), "newsletter-12")
