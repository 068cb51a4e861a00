module clinic

go 1.22
