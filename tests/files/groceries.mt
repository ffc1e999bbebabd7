Salz & Pfeffer

Käse
