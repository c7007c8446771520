from tests.support.snippets import check


def test_listed_groups_share_out_the_ids():
    check("""
        a = f32[6] parameter(0)
        b = f32[6] all-to-all(a), dimensions={0}, replica_groups={{3,0},{1,2}}
        c = f32[6] all-to-all(a), dimensions={0}, replica_groups={{0,1},{1,2}}
        //                                                       ^^^^^^^^^^^^^ invalid-replica-groups: id 1
        d = f32[6] all-to-all(a), dimensions={0}, replica_groups={{0,2}}
        //                                                       ^^^^^^^ invalid-replica-groups: must be 0 to 1
        e = f32[6] all-to-all(a), dimensions={0}, replica_groups={{0},{}}
        //                                                       ^^^^^^^^ invalid-replica-groups: empty
        f = f32[6] all-to-all(a), dimensions={0}, replica_groups={{0},{1,2}}
        //                                                       ^^^^^^^^^^^ invalid-replica-groups: one size
    """)


def test_iota_and_mesh_groups():
    check("""
        a = f32[6] parameter(0)
        b = f32[6] all-to-all(a), dimensions={0}, replica_groups=[2,3]<=[3,2]T(1,0)
        c = f32[6] all-to-all(a), dimensions={0}, replica_groups=mesh['x'=4,'y'=3] {'y','x':(2)2}
        d = f32[6] all-to-all(a), dimensions={0}, replica_groups=[2,2]<=[5]
        //                                                       ^^^^^^^^^^ invalid-replica-groups: take 4 devices
        e = f32[6] all-to-all(a), dimensions={0}, replica_groups=mesh['x'=2] {'y'}
        //                                                       ^^^^^^^^^^^^^^^^^ invalid-replica-groups: no axis 'y'
    """)


def test_what_xla_lets_pass_is_a_warning():
    check("""
        a = f32[6] parameter(0)
        b = f32[6] all-to-all(a), dimensions={0}, replica_groups=[0,2]<=[0]
        //                                                       ^^^^^^^^^^ doubtful-replica-groups
    """)


def test_the_mode_decides_which_count_the_groups_cover():
    check("""
        HloModule m, replica_count=2, num_partitions=3
        ENTRY main {
          a = f32[6] parameter(0)
          b = f32[12] all-gather(a), dimensions={0}
          c = f32[36] all-gather(a), dimensions={0}, channel_id=1, replica_groups={{0,1}}
          d = f32[18] all-gather(a), dimensions={0}, channel_id=2, replica_groups=[2,3]<=[6], use_global_device_ids=true
          e = f32[6] all-to-all(a), dimensions={0}, channel_id=3, replica_groups={{0,1,2}}
          f = f32[6] all-to-all(a), dimensions={0}, replica_groups={{0,1,2}}
          //                                                       ^^^^^^^^^ invalid-replica-groups: 2 replicas
          g = f32[6] all-to-all(a), dimensions={0}, channel_id=4, replica_groups={{0,1}}
          //                                                                     ^^^^^^^ invalid-replica-groups: 3 partitions
        }
    """)


def test_global_ids_need_a_channel_and_groups():
    check("""
        a = f32[6] parameter(0)
        b = f32[6] all-gather(a), dimensions={0}, use_global_device_ids=true
        //                                                              ^^^^ invalid-attribute: channel_id
        c = f32[6] all-gather(a), dimensions={0}, use_global_device_ids=true, channel_id=1
        //                                                              ^^^^ invalid-replica-groups
    """)
