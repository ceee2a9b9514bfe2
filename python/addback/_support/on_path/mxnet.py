"""What `import mxnet` finds in a new process that has this folder on its path."""

import sys

from addback._support.alias import install_as_mxnet

# An import gives whatever is in sys.modules once the module has run.
del sys.modules[__name__]
install_as_mxnet()
