"""The actions suite's words."""

from stakes.suites.common.glossary import Glossary

GLOSSARY = Glossary(__file__)
chart, figure, sentence = GLOSSARY.chart, GLOSSARY.figure, GLOSSARY.sentence
