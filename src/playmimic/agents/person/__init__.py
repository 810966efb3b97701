"""From a person's keys, mouse and gamepad to actions. Nothing here touches a device."""
