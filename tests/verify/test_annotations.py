from tests.support.snippets import check


def test_parameter_replication():
    check("""
        a = (f32[], (f32[], ())) parameter(0), parameter_replication={true,false}
        b = f32[] parameter(1), parameter_replication={true,false}
        //                                            ^^^^^^^^^^^^ parameter-replication: needs 1 flag
    """)
    check("""
        a = f32[] constant(0), parameter_replication={true}
        //                                           ^^^^^^ parameter-replication: only a parameter
    """)


def test_origin():
    check("""
        a = (f32[], (f32[])) parameter(0), origin={({"x" {0}}, ({}))}
        b = (f32[], f32[]) parameter(1), origin={[synthetic_call]}
        c = f32[] parameter(2), origin={{"y"}}
    """)
    check("""
        a = (f32[], f32[]) parameter(0), origin={({"x"})}
        //                                      ^^^^^^^^^ origin-mismatch: has an array at {1} where the origin has none
        b = (f32[]) parameter(1), origin={{"x"}}
        //                               ^^^^^^^ origin-mismatch: the origin is one array
    """)


def test_scheduling_name_need_not_be_the_name():
    check('a = f32[] parameter(0), metadata={scheduling_name="b"}')
