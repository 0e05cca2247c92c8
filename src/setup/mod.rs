//! Installs the plugin.
