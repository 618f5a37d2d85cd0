"""From HTML, Markdown and tables to pages with their titles, links and topics."""
