"""The PM2.5 course alone: its data, its demo and its sample class. The engine imports nothing from here."""
