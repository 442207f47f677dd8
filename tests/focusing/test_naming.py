import pytest

from pitwatch.focusing.naming import stack_order


@pytest.mark.parametrize(
    ("names", "steps"),
    [
        (["F_0.bmp", "F_2.bmp", "F_3.bmp", "F_10.bmp"], [0, 2, 3, 10]),
        (["chip7_40x_009.png", "chip7_40x_010.png", "chip7_40x_011.png"], [9, 10, 11]),
        (["stack-1.png", "stack-2.png", "stack-4.png"], [1, 2, 4]),
        (["z-2.png", "z-1.png", "z0.png", "z1.png"], [-2, -1, 0, 1]),
        (["z-2.png", "z-1.png", "z+0.png", "z+1.png"], [-2, -1, 0, 1]),
        (["10um.tif", "20um.tif", "40um.tif", "50um.tif"], [0, 1, 3, 4]),
        (["z0.5.tif", "z1.tif", "z1.5.tif", "z2.5.tif"], [0, 1, 2, 4]),
        (["at 125958.jpg", "at 130003.jpg", "at 130011.jpg"], [0, 1, 2]),
        (["12-59-58.jpg", "13-00-03.jpg", "13-00-11.jpg"], [0, 1, 2]),
        (["frame.png", "frame (2).png", "frame (10).png"], [0, 1, 2]),
        (["a.png", "b.png", "c.png"], [0, 1, 2]),
        ([], []),
    ],
)
def test_names_give_the_order_and_the_steps(names, steps):
    shuffled = names[1:] + names[:1]
    order = stack_order(shuffled)
    assert [shuffled[index] for index, _ in order] == names
    assert [step for _, step in order] == steps
