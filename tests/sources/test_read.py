import kutna as kt

CONTRACT = {"read": lambda table: kt.read(table.frame, label="outcome")}


def test_customers_say_that_they_are_generated():
    assert "generated" in kt.read("sample:customers").findings[0]
