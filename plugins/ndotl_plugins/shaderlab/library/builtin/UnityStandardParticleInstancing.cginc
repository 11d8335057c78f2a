// Empty: particles are never instanced.
