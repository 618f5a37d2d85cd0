"""What pages are about: topics from a site's words, and drafts that file pages under concepts."""
